name: sums
criteria:
  - name: correct
    question: Is the sum right?
    scale: {type: binary}
    examples:
      - {input: "1 + 1?", output: "2", score: pass, explanation: One and one make two.}
      - {input: "2 + 2?", output: "5", score: fail, explanation: It is one too many.}
