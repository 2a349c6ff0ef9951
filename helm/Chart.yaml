apiVersion: v2
name: faqmatch
description: Matches a customer's question to the right FAQ answer, or says that none fits.
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.25.0-0"
