{
  "viva_signature": 1,
  "signed": {
    "report_sha256": "759a5d9016011ce3fc3416845e261f0dc0eb15b650891edcd83f0b04acd4bf6b",
    "exam_sha256": "aa22d0b9ca7a3ee60a96d6fdd2ae9fa0c5d8aaf4136d775f8a3a764d78712355",
    "answers_sha256": "4f579432ce4ad3bcfe4b68754cb23e8ccdffcdd5ac45a590bd035eb6e463110d"
  },
  "derivation": {
    "algorithm": "pbkdf2-hmac-sha256",
    "rounds": 600000,
    "salt": "e6xll5x9cFCthwlna/Ys2Q=="
  },
  "hmac_sha256": "d69547f545e157fe5fbe70a00e34b5ac6d8b671825dc5baa0672715651345ad1"
}
