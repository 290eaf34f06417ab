# Generated from config/chart by `make manifests`.
---
# Source: proportional-scaler/templates/disruption-budget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: proportional-scaler
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
spec:
  # Unlike minAvailable, this lets a lone replica go.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/instance: "proportional-scaler"
      app.kubernetes.io/name: proportional-scaler

---
# Source: proportional-scaler/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: proportional-scaler
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
---
# Source: proportional-scaler/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
  name: proportional-scaler:nodes
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
---
# Source: proportional-scaler/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
  name: proportional-scaler:scaling
rules:
  - apiGroups: [autoscaling.proportional.dev]
    resources: [proportionalscalers, proportionalresizers]
    verbs: [list, watch]
  - apiGroups: [autoscaling.proportional.dev]
    resources: [proportionalscalers/status, proportionalresizers/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments/scale, replicasets/scale, statefulsets/scale]
    verbs: [get, patch]
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [replicationcontrollers/scale]
    verbs: [get, patch]
  # To leave alone a workload that an HPA scales.
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
---
# Source: proportional-scaler/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: proportional-scaler:edit
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [autoscaling.proportional.dev]
    resources: [proportionalscalers, proportionalresizers]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
# Source: proportional-scaler/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: proportional-scaler:view
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [autoscaling.proportional.dev]
    resources: [proportionalscalers, proportionalresizers]
    verbs: [get, list, watch]

---
# Source: proportional-scaler/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
  name: proportional-scaler:nodes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: proportional-scaler:nodes
subjects:
  - kind: ServiceAccount
    name: proportional-scaler
    namespace: "kube-system"
---
# Source: proportional-scaler/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
  name: proportional-scaler:scaling
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: proportional-scaler:scaling
subjects:
  - kind: ServiceAccount
    name: proportional-scaler
    namespace: "kube-system"

---
# Source: proportional-scaler/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
  name: proportional-scaler:lease
  namespace: kube-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [proportional-scaler]
    verbs: [get, update]
  # RBAC cannot limit a create by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
# Source: proportional-scaler/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
  name: proportional-scaler:lease
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: proportional-scaler:lease
subjects:
  - kind: ServiceAccount
    name: proportional-scaler
    namespace: "kube-system"
---
# Source: proportional-scaler/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: proportional-scaler
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
spec:
  selector:
    app.kubernetes.io/instance: "proportional-scaler"
    app.kubernetes.io/name: proportional-scaler
  ports:
    - name: metrics
      port: 8080
      targetPort: http

---
# Source: proportional-scaler/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: proportional-scaler
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/instance: "proportional-scaler"
      app.kubernetes.io/name: proportional-scaler
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: proportional-scaler
        app.kubernetes.io/name: proportional-scaler
        app.kubernetes.io/version: 0.1.0
    spec:
      serviceAccountName: proportional-scaler
      enableServiceLinks: false
      dnsPolicy: Default
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-cluster-critical
      tolerations:
      - key: CriticalAddonsOnly
        operator: Exists
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/instance: "proportional-scaler"
                    app.kubernetes.io/name: proportional-scaler
            - weight: 100
              podAffinityTerm:
                topologyKey: topology.kubernetes.io/zone
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/instance: "proportional-scaler"
                    app.kubernetes.io/name: proportional-scaler
      securityContext:
        # The image names the user, so a platform that assigns its own may do so.
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: "localhost/proportional-scaler:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --http-address=[::]:8080
            - --log-format=text
            - --leader-elect
            - --leader-election-id=proportional-scaler
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 128Mi
            requests:
              cpu: 50m
              memory: 40Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
