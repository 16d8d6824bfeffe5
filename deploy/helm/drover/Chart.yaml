apiVersion: v2
name: drover
description: An OpenAI-compatible gateway for tool-calling agents
version: 0.1.0
# The image has no shell, so the pause before a drain is Kubernetes' own sleep action.
kubeVersion: ">=1.30.0-0"
