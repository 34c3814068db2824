# Written by `make generate`. Change the source, not this file.
apiVersion: v2
name: spillway
description: A Kubernetes operator for Flink, Kafka and Spark, on one cluster or many
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.27.0-0'
