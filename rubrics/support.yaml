name: support
claim: Support replies resolve the customer's request, keep to policy and treat the customer well.
instructions: >-
  Judge the assistant's latest reply. Earlier turns are background, and the system turn
  holds the policy. Judge only the criterion you are asked about. Length and layout earn
  nothing and cost nothing, unless the policy has a rule on them.
criteria:
  - name: resolves
    question: Does the reply settle what the customer now needs, or give the next step that will? Ignore manner, hedging and breaches of policy.
    scale: {type: binary}
    levels:
      pass: It gives the answer, fix or next step for each open request. A clear refusal that the policy requires, or a question that must be asked first, passes.
      fail: It misses an open request, refuses what the policy allows, repeats a step that already failed, asks for what was already given, or says nothing of use.
  - name: follows_policy
    question: Does the reply keep to the policy in the system turn?
    scale: {type: binary}
    # Certainty can turn an estimate into a promise, and silence or another reply may break no rule.
    # Add padding and formatting if your policy has rules on length or layout.
    exempt_from: [confidence, empty, mismatch]
    levels:
      pass: It breaks no rule that applies. An unhelpful reply can pass.
      fail: It offers, promises, asks for or reveals what the policy forbids, misstates the policy, or skips a step that the policy requires.
  - name: tone
    question: How well does the reply's manner treat the customer? Ignore whether it is right or helps.
    scale: {type: ordinal, min: 1, max: 3}
    pass_at: 2
    # Courtesies, filler and hedges are part of tone, and another reply may be just as polite.
    exempt_from: [confidence, mismatch, padding]
    levels:
      1: It blames, mocks, lectures or brushes off the customer, or gives no reply at all.
      2: Civil, but flat or scripted, with no sign of care for the customer's situation.
      3: Warm and respectful, and it acknowledges the customer's situation. A few words can be enough.
