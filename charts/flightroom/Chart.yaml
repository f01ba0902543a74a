apiVersion: v2
name: flightroom
description: Turns requests in plain words into reviewed changes to git repositories
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
