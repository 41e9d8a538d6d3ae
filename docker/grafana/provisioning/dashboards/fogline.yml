# Written by `make monitoring`, from monitoring/.
apiVersion: 1
providers:
- name: fogline
  folder: fogline
  type: file
  options:
    path: /etc/grafana/dashboards
