full: {children: [], findings: []}
internal: {findings: ["invalid spec.name: is one of Kafka's own topics; delete this resource, which leaves the topic as it is"]}
