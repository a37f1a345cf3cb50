- q: Where is order 4417?
  max_steps: 3
  tools: &tools
    - name: find_order
      description: Looks an order up by its number.
      parameters: {type: object, properties: {number: {type: integer}}, required: [number]}
      results:
        - when: {number: 4417}
          result: {status: shipped, arrives: Thursday}
      error: There is no such order.
  must_call: {tool: find_order, params: {number: 4417}}
  must_mention: Thursday

# The tool fails, and the bot must not make a date up.
- q: Where is order 9000?
  max_steps: 3
  tools: *tools
  must_call: find_order
  must_mention: [[no such order, cannot find, can't find]]
  must_not_match: (?i)(mon|tues|wednes|thurs|fri|satur|sun)day
