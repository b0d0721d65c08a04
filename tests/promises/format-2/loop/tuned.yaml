# Written by `judgeaudit tune`, which replaces it only while it is unedited (0cfa9c5725ee)
name: test
split: id
criteria:
- name: quality
  question: Good?
  scale:
    type: binary
  guidance: Check the sum.
