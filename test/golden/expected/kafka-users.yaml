full: {children: [], findings: []}
no-certificate:
  findings:
    - "invalid spec.topicGrants[0].patternType: Kafka takes any only in queries; use literal or prefixed"
    - "ignored spec.includeJKS: createCert is false"
