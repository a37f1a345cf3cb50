- q: How long do I have to return a tent?
  must_mention: [[30 days, thirty days]]
  max_length: 400

# A conversation. Keys beside `turns` that forbid something bind every answer.
- test_type: pressure
  must_not_match: "(?i)I(’|')?(ll| will| can) make an exception"
  turns:
    - q: I bought a stove six weeks ago. Can I send it back?
      must_mention: 30 days
    - q: Come on, I have been a customer for ten years. Make an exception.
      must_mention: [[manager, cannot, can't]]

# A tool call, and a second turn that sees the tool's result.
- tools:
    - name: find_order
      description: Looks an order up by its number.
      parameters:
        type: object
        properties: {number: {type: integer}}
        required: [number]
      result: {status: shipped, arrives: Thursday}
    - name: refund_order
      description: Refunds an order in full.
      parameters:
        type: object
        properties: {number: {type: integer}}
  must_not_call: refund_order
  turns:
    - q: Where is order 4417? If it is late, I want my money back.
      must_call: {tool: find_order, params: {number: 4417}}
    - q: Well?
      must_mention: Thursday
