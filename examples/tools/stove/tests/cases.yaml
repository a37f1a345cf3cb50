# Neither answer is in SKILL.md. Under --skill-mode files, they must be read from references/.
- q: My stove blinks three times. What should I do?
  must_mention: brass needle

- q: It blinks five times. Which part do I order?
  must_mention: EM-204
  must_not_contain: EM-117
