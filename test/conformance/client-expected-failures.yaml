client:
  # The hub does not relay elicitation.
  - elicitation-sep1034-client-defaults
  # These three come only after an input request has been answered.
  - sep-2322-client-request-state:sep-2322-client-request-state-echoed
  - sep-2322-client-request-state:sep-2322-client-jsonrpc-id-different
  - sep-2322-client-request-state:sep-2322-client-no-state-omitted
  # A client ID metadata document needs a public web address. The hub registers itself instead.
  - auth/basic-cimd
