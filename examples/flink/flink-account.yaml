# What Flink itself needs of Kubernetes. Name this account in spec.serviceAccountName.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: flink
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: flink
rules:
  # For high availability, and for the native modes.
  - apiGroups: ['']
    resources: [configmaps]
    verbs: &all [get, list, watch, create, update, patch, delete]
  # For the native modes only.
  - apiGroups: ['']
    resources: [pods, services]
    verbs: *all
  - apiGroups: [apps]
    resources: [deployments]
    verbs: *all
  - apiGroups: [apps]
    resources: [deployments/finalizers]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: flink
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: flink }
subjects:
  - { kind: ServiceAccount, name: flink }
