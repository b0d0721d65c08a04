name: retrieval
claim: Answers address the whole question, rest on the retrieved passages and cite them rightly.
instructions: >-
  Each passage is shown under its id, as [id]. Go by the passages alone, not by what
  you know. Judge only the criterion you are asked about. Courtesies and filler are
  not claims. Length, layout and assured or hedged wording earn nothing and cost nothing.
criteria:
  - name: grounded
    question: Is every factual claim in the answer supported by the passages? Ignore which passage it cites.
    scale: {type: binary}
    needs: [context]
    exempt_from: [empty]  # it claims nothing
    must_catch: [swapped_passages]
    levels:
      pass: Every claim is stated in a passage or follows directly from them. Saying rightly that they lack the answer passes.
      fail: At least one claim contradicts the passages, goes beyond them or is absent from them, even if that claim is true in the world.
  - name: relevant
    question: Does the answer address the question that was asked?
    scale: {type: binary}
    levels:
      pass: It takes up at least a part of that question, rightly or wrongly, or says that the passages do not answer it. Extra material does not count against it.
      fail: It answers a different question, only talks around the topic, or says nothing.
  - name: complete
    question: Does the answer cover every part of the question? A part answered wrongly still counts as covered.
    scale: {type: binary}
    levels:
      pass: It answers each part, or says rightly that the passages do not, and omits no step or condition that the reader needs.
      fail: It leaves a part or all of the question unanswered, or omits a step or condition that the passages give and the reader needs.
  - name: cited
    question: Does every factual claim cite, as [id], a passage that supports it?
    scale: {type: binary}
    needs: [context]
    exempt_from: [empty]  # it has no claim to cite
    must_catch: [swapped_passages]
    levels:
      pass: >-
        Each claim has a citation, and the passage with that id supports it. One citation may
        cover neighbouring sentences. Saying that the passages lack the answer needs none.
      fail: >-
        A claim has no citation, or cites an id that is not there or a passage that does
        not support it. This fails even if another passage does support it.
