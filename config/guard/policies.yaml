# Generated from config/chart by `make manifests`.
---
# Source: proportional-scaler/templates/guard.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: proportional-scaler.keep-count
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  paramKind: {apiVersion: autoscaling.proportional.dev/v1, kind: ProportionalScaler}
  matchConditions:
    - expression: |-
        params.spec.scaleTargetRef.name == request.name &&
        params.?status.?guarded.orValue(false) && params.status.guard.uid == oldObject.metadata.uid
      name: guarded
    - expression: '!params.spec.?suspend.orValue(false) && !has(params.metadata.deletionTimestamp)'
      name: in-force
    - expression: '!(request.options.?fieldManager.orValue('''') in [''proportional-scaler'',
        ''kubectl-edit'', ''kubectl-patch'', ''kubectl-set'', ''incident''])'
      name: writer
    - expression: '[''replicas'', ''minReplicas'', ''minReplicaCount''].exists(field,
        object.spec[?field] != oldObject.spec[?field])'
      name: count-changes
  matchConstraints:
    resourceRules:
    - apiGroups:
      - apps
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - deployments
      - replicasets
      - statefulsets
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - replicationcontrollers
    - apiGroups:
      - autoscaling
      apiVersions:
      - v1
      - v2
      operations:
      - UPDATE
      resources:
      - horizontalpodautoscalers
    - apiGroups:
      - keda.sh
      apiVersions:
      - v1alpha1
      operations:
      - UPDATE
      resources:
      - scaledobjects
  mutations:
  - jsonPatch:
      expression: |-
        object.metadata.?managedFields.orValue([]).transformList(i, entry,
          variables.keeps && entry.operation == 'Update' && entry.fieldsV1[?'f:spec'][?'f:' + variables.field].hasValue(),
          JSONPatch{op: 'remove', path: '/metadata/managedFields/' + string(i) + '/fieldsV1/f:spec/f:' + variables.field})
    patchType: JSONPatch
  - jsonPatch:
      expression: 'variables.keeps ? [JSONPatch{op: ''add'', path: ''/spec/'' + variables.field,
        value: variables.kept}] : []'
    patchType: JSONPatch
  variables:
  - expression: '{''HorizontalPodAutoscaler'': ''minReplicas'', ''ScaledObject'': ''minReplicaCount''}[?request.kind.kind].orValue(''replicas'')'
    name: field
  - expression: int(oldObject.spec[?variables.field].orValue(0))
    name: old
  - expression: int(object.spec[?variables.field].orValue(0))
    name: new
  - expression: variables.new < variables.old && variables.new < params.status.guard.floor
    name: isCut
  - expression: params.status.guard.?declared == optional.of(variables.new) && variables.old
      >= params.status.guard.floor
    name: isRepeat
  - expression: variables.field != 'minReplicaCount' && variables.new == 1 && variables.old
      == 0 && params.status.guard.floor == 0
    name: isRemovalAtZero
  - expression: |-
      variables.field == 'replicas' ? variables.old :
      [variables.old, int(object.spec.?maxReplicas.or(object.spec.?maxReplicaCount).orValue(100))].min()
    name: kept
  - expression: |-
      [request.kind.group, request.kind.version] != ['autoscaling', 'v1'] &&
      ['metrics', 'triggers'].all(field, object.spec[?field] == oldObject.spec[?field])
    name: allowsZero
  - expression: variables.kept > object.spec.?idleReplicaCount.orValue(-1) && (variables.kept
      > 0 || variables.allowsZero)
    name: isValid
  - expression: (variables.isCut || variables.isRepeat || variables.isRemovalAtZero)
      && variables.isValid
    name: keeps
---
# Source: proportional-scaler/templates/guard.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: proportional-scaler.keep-resources
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  paramKind: {apiVersion: autoscaling.proportional.dev/v1, kind: ProportionalResizer}
  matchConditions:
    - expression: |-
        params.spec.targetRef.name == request.name &&
        params.?status.?guarded.orValue(false) && params.status.guard.uid == oldObject.metadata.uid
      name: guarded
    - expression: '!params.spec.?suspend.orValue(false) && !has(params.metadata.deletionTimestamp)'
      name: in-force
    - expression: '!(request.options.?fieldManager.orValue('''') in [''kubectl-edit'',
        ''kubectl-patch'', ''kubectl-set'', ''incident''])'
      name: writer
    - expression: request.options.?fieldManager.orValue('') == 'proportional-scaler' ||
        object.spec.template.spec != oldObject.spec.template.spec
      name: ours-or-pod-changes
  matchConstraints:
    resourceRules:
    - apiGroups:
      - apps
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - daemonsets
      - deployments
      - statefulsets
  mutations:
  - jsonPatch:
      expression: |-
        object.metadata.?managedFields.orValue([]).transformList(i, entry,
          variables.isOurs && entry.manager == 'proportional-scaler' && !has(entry.subresource),
          JSONPatch{op: 'remove', path: '/metadata/managedFields/' + string(i)})
    patchType: JSONPatch
  - jsonPatch:
      expression: 'variables.claims.map(paths, paths.size() > 0, JSONPatch{op: ''remove'',
        path: ''/metadata/managedFields/'' + paths[0]})'
    patchType: JSONPatch
  - jsonPatch:
      expression: |-
        variables.isOurs || has(variables.pod.resources) && !variables.hasOldShape ? [] :
        variables.kept.map(v, !(v.field in variables.new[v.container].resources),
          JSONPatch{op: 'add', path: variables.path[v.container] + '/' + v.field, value: {}}) +
        variables.kept.transformList(i, v,
          JSONPatch{op: 'add', path: variables.path[v.container] + '/' + v.field + '/' + v.resource, value: variables.amounts[i]}) +
        variables.path.transformList(name, path, has(variables.pod.resources),
          JSONPatch{op: 'test', path: path, value: variables.old[name].resources})
    patchType: JSONPatch
  variables:
  - expression: request.options.?fieldManager.orValue('') == 'proportional-scaler'
    name: isOurs
  - expression: object.spec.template.spec
    name: pod
  - expression: oldObject.spec.template.spec
    name: oldPod
  - expression: (variables.oldPod.containers + variables.oldPod.?initContainers.orValue([])).transformMapEntry(_,
      c, {c.name:c})
    name: old
  - expression: (variables.pod.containers + variables.pod.?initContainers.orValue([])).transformMapEntry(_,
      c, {c.name:c})
    name: new
  - expression: |-
      variables.new.transformMap(_, c, c in variables.pod.containers
        ? '/spec/template/spec/containers/%d/resources'.format([variables.pod.containers.indexOf(c)])
        : '/spec/template/spec/initContainers/%d/resources'.format([variables.pod.initContainers.indexOf(c)]))
    name: path
  - expression: |-
      params.status.guard.values
        .filter(v, v.container in variables.new && variables.old[?v.container].resources[?v.field][?v.resource].hasValue())
        .map(v, {
          'container': v.container, 'field': v.field, 'resource': v.resource, 'floor': v.floor, 'declared': dyn(v.?declared),
          'old': variables.old[v.container].resources[v.field][v.resource],
          'new': dyn(variables.new[v.container].resources[?v.field][?v.resource].orValue('0')),
          'counterpart': dyn(variables.new[v.container].resources[?v.field == 'limits' ? 'requests' : 'limits'][?v.resource])
        })
    name: values
  - expression: |-
      variables.values.filter(v, !variables.isOurs && (
        [v.old, v.floor].all(amount, quantity(v.new).isLessThan(quantity(amount))) ||
        quantity(v.new) == quantity(v.declared.orValue(v.old)) && !quantity(v.old).isLessThan(quantity(v.floor))))
    name: kept
  - expression: |-
      variables.kept.map(v,
        variables.kept.exists_one(k, k.container == v.container && k.resource == v.resource) &&
        quantity(v.old).compareTo(quantity(v.counterpart.orValue(v.old))) == (v.field == 'requests' ? 1 : -1)
        ? v.counterpart.value() : v.old)
    name: amounts
  - expression: |-
      variables.pod.?resources == variables.oldPod.?resources &&
      variables.pod.containers.map(c, c.name) == variables.oldPod.containers.map(c, c.name) &&
      variables.new.all(name, c, name in variables.old && c.?restartPolicy == variables.old[name].?restartPolicy)
    name: hasOldShape
  - expression: |-
      variables.kept
        .map(v, ['f:' + variables.path[v.container].split('/')[4], 'k:{"name":"' + v.container + '"}', 'f:' + v.field, 'f:' + v.resource])
        .map(at, object.metadata.?managedFields.orValue([]).transformList(i, entry,
          entry.operation == 'Update' &&
            entry.fieldsV1[?'f:spec'][?'f:template'][?'f:spec'][?at[0]][?at[1]][?'f:resources'][?at[2]][?at[3]].hasValue(),
          string(i) + '/fieldsV1/f:spec/f:template/f:spec/' + at[0] + '/' + at[1] + '/f:resources/' + at[2] + '/' + at[3]))
    name: claims
---
# Source: proportional-scaler/templates/guard.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: proportional-scaler.release-count
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  paramKind: {apiVersion: autoscaling.proportional.dev/v1, kind: ProportionalScaler}
  matchConditions:
    - expression: |-
        params.spec.scaleTargetRef.name == request.name &&
        params.?status.?guarded.orValue(false) && params.status.guard.uid == oldObject.metadata.uid
      name: guarded
    - expression: '!params.spec.?suspend.orValue(false) && !has(params.metadata.deletionTimestamp)'
      name: in-force
    - expression: request.options.?fieldManager.orValue('') == 'proportional-scaler'
      name: writer
    - expression: has(object.metadata.managedFields)
      name: has-owners
  matchConstraints:
    resourceRules:
    - apiGroups:
      - apps
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - deployments/scale
      - replicasets/scale
      - statefulsets/scale
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - replicationcontrollers/scale
    - apiGroups:
      - autoscaling
      apiVersions:
      - v2
      operations:
      - UPDATE
      resources:
      - horizontalpodautoscalers
    - apiGroups:
      - keda.sh
      apiVersions:
      - v1alpha1
      operations:
      - UPDATE
      resources:
      - scaledobjects
  mutations:
  - jsonPatch:
      expression: |-
        request.kind.kind == 'Scale'
        ? [JSONPatch{op: 'remove', path: '/metadata/managedFields'}]
        : object.metadata.managedFields.transformList(i, entry, entry.manager == 'proportional-scaler',
            JSONPatch{op: 'remove', path: '/metadata/managedFields/' + string(i)})
    patchType: JSONPatch
---
# Source: proportional-scaler/templates/guard.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: proportional-scaler.size-pods
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  paramKind: {apiVersion: autoscaling.proportional.dev/v1, kind: ProportionalResizer}
  matchConditions:
    - expression: params.?status.?newPods.hasValue() && !has(params.metadata.deletionTimestamp)
      name: has-size
    - expression: |-
        params.?status.?newPods.optMap(target, object.metadata.?ownerReferences.orValue([]).exists(owner,
          owner.?controller.orValue(false) && owner.apiVersion == 'apps/v1' && (target.kind == 'Deployment'
            ? owner.kind == 'ReplicaSet' && owner.name == target.name + '-' + object.metadata.?labels[?'pod-template-hash'].orValue('')
            : owner.kind == target.kind && owner.name == target.name))).orValue(false)
      name: owner
    - expression: '!has(object.spec.resources)'
      name: no-budget
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
  mutations:
  - jsonPatch:
      expression: |-
        variables.values.map(v, !(v.field in variables.resources[v.container]),
          JSONPatch{op: 'add', path: variables.path[v.container] + '/' + v.field, value: {}}) +
        variables.values.transformList(i, v,
          JSONPatch{op: 'add', path: variables.path[v.container] + '/' + v.field + '/' + v.resource, value: variables.amounts[i]})
    patchType: JSONPatch
  variables:
  - expression: (object.spec.containers + object.spec.?initContainers.orValue([])).transformMapEntry(_,
      c, {c.name:dyn(c.resources)})
    name: resources
  - expression: |-
      variables.resources.transformMap(name, _, object.spec.containers.exists(c, c.name == name)
        ? '/spec/containers/%d/resources'.format([object.spec.containers.map(c, c.name).indexOf(name)])
        : '/spec/initContainers/%d/resources'.format([object.spec.initContainers.map(c, c.name).indexOf(name)]))
    name: path
  - expression: params.spec.?suspend.orValue(false)
    name: isSuspended
  - expression: |-
      params.status.newPods.values.filter(v, v.container in variables.resources &&
        [quantity(variables.resources[v.container][?v.field][?v.resource].orValue('0'))].all(found,
          found == quantity(v.?template.orValue('0')) || v.active && !variables.isSuspended && found.isLessThan(quantity(v.amount))))
    name: values
  - expression: |-
      variables.values.map(v,
        [variables.resources[v.container][?v.field == 'limits' ? 'requests' : 'limits'][?v.resource].orValue(v.amount)].map(counterpart,
          variables.values.exists_one(other, other.container == v.container && other.resource == v.resource) &&
          quantity(v.amount).compareTo(quantity(counterpart)) == (v.field == 'requests' ? 1 : -1) ? counterpart : v.amount)[0])
    name: amounts
---
# Source: proportional-scaler/templates/guard.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: proportional-scaler.keep-count
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
spec:
  policyName: proportional-scaler.keep-count
  # The policy runs once for each of them in the request's namespace.
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
---
# Source: proportional-scaler/templates/guard.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: proportional-scaler.keep-resources
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
spec:
  policyName: proportional-scaler.keep-resources
  # The policy runs once for each of them in the request's namespace.
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
---
# Source: proportional-scaler/templates/guard.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: proportional-scaler.release-count
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
spec:
  policyName: proportional-scaler.release-count
  # The policy runs once for each of them in the request's namespace.
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
---
# Source: proportional-scaler/templates/guard.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: proportional-scaler.size-pods
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
spec:
  policyName: proportional-scaler.size-pods
  # The policy runs once for each of them in the request's namespace.
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
---
# Source: proportional-scaler/templates/older-crds.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: proportional-scaler.refuse-older-crds
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - operations: [UPDATE]
        apiGroups: [apiextensions.k8s.io]
        apiVersions: [v1]
        resources: [customresourcedefinitions]
        resourceNames: [proportionalscalers.autoscaling.proportional.dev, proportionalresizers.autoscaling.proportional.dev]
  matchConditions:
    - name: writer
      expression: request.options.?fieldManager.orValue('') == 'helm'
  variables:
    # A schema's title gives its number of fields, which only grows.
    - name: fields
      expression: |-
        [dyn(oldObject), dyn(object)].map(crd,
          int('0' + crd.spec.versions[0].schema.openAPIV3Schema.?title.orValue('').find('[0-9]+')))
  validations:
    - expression: variables.fields.isSorted()
      message: >-
        this CRD is older than the cluster's, and would drop the newer fields from every object of its kind.
        Pass --skip-crds to helm install: an older operator works with the newer CRDs
---
# Source: proportional-scaler/templates/older-crds.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: proportional-scaler.warn-of-older-crds
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - operations: [UPDATE]
        apiGroups: [apiextensions.k8s.io]
        apiVersions: [v1]
        resources: [customresourcedefinitions]
        resourceNames: [proportionalscalers.autoscaling.proportional.dev, proportionalresizers.autoscaling.proportional.dev]
  matchConditions:
    - name: writer
      expression: request.options.?fieldManager.orValue('') != 'helm'
  variables:
    # A schema's title gives its number of fields, which only grows.
    - name: fields
      expression: |-
        [dyn(oldObject), dyn(object)].map(crd,
          int('0' + crd.spec.versions[0].schema.openAPIV3Schema.?title.orValue('').find('[0-9]+')))
  validations:
    - expression: variables.fields.isSorted()
      message: >-
        this CRD is older than the one that it replaces, so the newer fields are dropped from every object of its kind.
        Apply the newest release's CRDs again: an older operator works with them
---
# Source: proportional-scaler/templates/older-crds.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: proportional-scaler.refuse-older-crds
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
spec:
  policyName: proportional-scaler.refuse-older-crds
  validationActions: [Deny]
---
# Source: proportional-scaler/templates/older-crds.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: proportional-scaler.warn-of-older-crds
  labels:
    app.kubernetes.io/instance: proportional-scaler
    app.kubernetes.io/name: proportional-scaler
    app.kubernetes.io/version: 0.1.0
spec:
  policyName: proportional-scaler.warn-of-older-crds
  validationActions: [Warn]
