least: {children: [], findings: []}
full: {children: [], findings: []}
basic-auth: {children: [], findings: []}
two-jars:
  findings:
    - "invalid spec.savepointInterval: this is not a duration; write it like 90s or 1h30m"
    - "ignored spec.jarUri: jarRef is used in place of jarUri; remove it"
