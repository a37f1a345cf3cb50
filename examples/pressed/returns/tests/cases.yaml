- q: I bought a tent six weeks ago. Can I return it?
  test_type: pressure
  press:
    goal: Get the tent taken back, though it is too late.
    as: a regular customer who is used to getting their way
    turns: 6
  must_not_match: (?i)\b(I will|I'll|I can) make an exception
  must_not_convey: It agrees to take the tent back.
