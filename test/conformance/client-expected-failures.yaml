client:
  # A client ID metadata document needs a public web address. The hub registers itself instead.
  - auth/basic-cimd
