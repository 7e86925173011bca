apiVersion: v1
kind: Service
metadata:
  name: bundlec-gateway
spec:
  selector:
    app.kubernetes.io/name: bundlec-gateway
  # A client of an MCP version before 2026-07-28 has a session on one replica.
  sessionAffinity: ClientIP
  ports:
    - name: http
      port: 80
      targetPort: http
