# Written by `judgeaudit tune`, which replaces it only while it is unedited (bfd28bb87302)
name: sums
split: id
criteria:
- name: correct
  question: Is the sum right?
  scale:
    type: binary
  examples:
  - input: 1 + 1?
    output: '2'
    score: pass
    explanation: One and one make two.
  - input: 2 + 2?
    output: '5'
    score: fail
    explanation: It is one too many.
  - id: new59
    input: 79 * 9?
    reference: '711'
    output: '711'
    score: pass
  - id: new27
    input: 47 - 4?
    reference: '43'
    output: '44'
    score: fail
  - id: new54
    input: 74 * 7?
    reference: '518'
    output: '518'
    score: pass
  - id: old32
    input: 52 - 8?
    reference: '44'
    output: '45'
    score: fail
