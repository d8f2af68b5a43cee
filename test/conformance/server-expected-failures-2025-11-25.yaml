server:
  # The hub does not relay logging.
  - logging-set-level
  - tools-call-with-logging
  # Nor sampling.
  - tools-call-sampling
  # Nor elicitation.
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
