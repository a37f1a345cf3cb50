# Assertions at their edges. `scripts/promptfoo_agreement.py` holds them against promptfoo itself, with each test's
# `answers`, and `tests/cli/promptfoo.rs` expects its `verdicts`: P for each answer that passes, F for each that fails.
prompts: ['{{n}}']
providers: [echo]
shared:
  person: {type: object, required: [name], properties: {name: {type: string}}}
tests:
  - vars: {n: contains}
    assert: [{type: contains, value: 30}, {type: not-contains, value: Tent}]
    metadata: {answers: ['300 tents', 'thirty', '30 Tents'], verdicts: PFF}
  - vars: {n: icontains, city: İzmir}
    assert: [{type: icontains, value: '{{city}}'}]
    metadata: {answers: ['İZMIR', 'izmir'], verdicts: PF}
  - vars: {n: any}
    assert: [{type: contains-any, value: 'red, "green, dark", "a ""b"""'}]
    metadata: {answers: ['tired', 'green', 'green, dark', 'a "b"'], verdicts: PFPP}
  - vars: {n: all}
    assert: [{type: not-icontains-all, value: [Red, 1.0]}]
    metadata: {answers: ['red', 'RED 1', '1'], verdicts: PFP}
  - vars: {n: equals}
    assert: [{type: equals, value: 'yes'}]
    metadata: {answers: ['yes', "yes\n", 'Yes'], verdicts: PFF}
  - vars: {n: equals an object}
    assert: [{type: equals, value: {a: 1, b: [2]}}]
    metadata: {answers: ['{"b": [2.0], "a": 1}', '{"a": 1}', 'a'], verdicts: PFF}
  - vars: {n: starts}
    assert: [{type: starts-with, value: '4'}]
    metadata: {answers: ['42', ' 4'], verdicts: PF}
  - vars: {n: ascii classes}
    assert: [{type: regex, value: '^\d+ \w+\b'}]
    metadata: {answers: ['12 a', '１２ a', '12 é', '12 aé'], verdicts: PFFP}
  - vars: {n: ends and dots}
    assert: [{type: regex, value: '^a.b$'}]
    metadata: {answers: ['a-b', "a-b\n", "a\rb", 'a😀b'], verdicts: PFFF}
  - vars: {n: look around}
    assert: [{type: regex, value: '(?<!not )(?<w>ok)(x)?\2 \1(?!\w)'}]
    metadata: {answers: ['ok ok', 'not ok ok', 'okxx ok', 'ok okay'], verdicts: PFPF}
  - vars: {n: plain marks}
    assert: [{type: regex, value: '\p{L}[[&&\w-]{,2}[^]'}]
    metadata: {answers: ['p{L}&{,2}.', 'aa.'], verdicts: PF}
  - vars: {n: surrogates}
    assert: [{type: not-regex, value: '[\ud83c-\ud83e][\udc00-\udfff]|[^\x00-\uffff]'}]
    metadata: {answers: ['字', '😀'], verdicts: PF}
  - vars: {n: invalid pattern}
    assert: [{type: not-regex, value: '(?i)a'}]
    metadata: {answers: ['a', 'b'], verdicts: FF}
  - vars: {n: json}
    assert: [{type: is-json}]
    metadata: {answers: [' 1e999 ', "```json\n{}\n```", '{"a": 1,}'], verdicts: PFF}
  - vars: {n: schema}
    assert: [{type: not-is-json, value: {$ref: '#/shared/person'}}]
    metadata: {answers: ['{"name": "A"}', '{"name": 1}', 'A'], verdicts: FPP}
  - vars: {n: embedded}
    assert: [{type: contains-json, value: {$ref: '#/shared/person'}}]
    metadata:
      answers: ['So {"a": 1}, {"name": "A"}.', '{"a": {"name": "A"}}', "{name: 'A'}", '{"name": "A"', '["name"]']
      verdicts: PFPPF
  - vars: {n: edits}
    assert: [{type: levenshtein, value: kitten, threshold: 2}]
    metadata: {answers: ['sittin', 'sitting', 'kitten😀', 'kitte😀😀'], verdicts: PFPF}
  - vars: {n: words}
    assert: [{type: word-count, value: {min: 2, max: 3}}, {type: not-word-count, value: 3}]
    metadata: {answers: ["a\u00a0b", "a\u0085b", 'a b c'], verdicts: PFF}
  - vars: {n: weights}
    threshold: 0.6
    assert: [{type: contains, value: a, weight: 2}, {type: contains, value: b}, {type: contains, value: c, weight: 0}]
    metadata: {answers: [a, b, bc], verdicts: PFF}
  - vars: {n: sets}
    assert:
      - {type: assert-set, threshold: 0.5, assert: [{type: contains, value: a}, {type: contains, value: b}]}
      - {type: not-contains, value: b}
      - {type: contains, value: z, weight: 0}
    metadata: {answers: [a, b, c], verdicts: PFF}
  - vars: {n: a set's score}
    threshold: 0.7
    assert:
      - {type: assert-set, assert: [{type: contains, value: a}, {type: contains, value: b}]}
      - {type: contains, value: c}
    metadata: {answers: [ac, ab, c], verdicts: PFF}
  - options:
      suffix: >-
        {{ list.length }} {{ list[0].length }} {{ list | dump }} {{ list }} {{ flag }} {{ 4 / 2 }} {{ nothing }} {{ flag === true }}
        {% if empty %}full{% elseif flag %}no{% endif %} {% for k, v in list[0] %}{{ k | upper }}={{ v }}{% endfor %}
    vars:
      n: 'templates: '
      list: [{a: 1, length: short}, 2]
      flag: true
      nothing: ''
      empty: []
    assert: [{type: equals, value: '{{ list[1] + 1 }}{{ no.such }}'}]
    metadata: {answers: ['3', '2'], verdicts: PF}
