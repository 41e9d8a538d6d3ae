# Written by `make monitoring`, from monitoring/.
apiVersion: 1
datasources:
- name: fogline
  uid: fogline-prometheus
  type: prometheus
  access: proxy
  url: http://prometheus:9090
  jsonData:
    timeInterval: 10s
    manageAlerts: false
