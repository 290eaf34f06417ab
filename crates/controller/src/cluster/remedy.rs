//! What a user can do about a failed request. A remedy goes beside the server's own message, and
//! never in its place.

use http::StatusCode;
use kube::core::ApiResource;

use super::failure::Failure;

/// `None` unless authorization refused the request.
pub(crate) fn for_refusal(
    failure: &Failure,
    group: &str,
    resource: &str,
    verbs: &str,
) -> Option<String> {
    if !failure.lacks_rbac_rule() {
        let remedy = "the cluster's authorizer refuses it, for the reason in its message";
        return failure.lacks_permission().then(|| remedy.into());
    }
    let place = if resource == "nodes" { " in a ClusterRole" } else { "" };
    Some(format!(
        "the operator needs the RBAC rule {{apiGroups: [{group:?}], resources: [{resource}], \
         verbs: [{verbs}]}}{place}"
    ))
}

pub(crate) fn for_watch(resource: &ApiResource, failure: &Failure) -> String {
    let refusal = for_refusal(failure, &resource.group, &resource.plural, "list, watch");
    refusal.unwrap_or_else(|| match failure.code {
        Some(StatusCode::NOT_FOUND) if is_ours(resource) => {
            "the CRD is not installed; install it with `proportional-scaler crd --all | kubectl \
             apply --server-side -f -`"
                .into()
        }
        Some(StatusCode::NOT_FOUND) => for_unserved_kind(&resource.kind, &resource.api_version),
        _ => for_any_request(failure).into(),
    })
}

pub(crate) fn for_unserved_kind(kind: &str, api_version: &str) -> String {
    format!(
        "the cluster serves no kind {kind} in {api_version}; give the KIND and APIVERSION that \
         `kubectl api-resources` shows, or install its CRD"
    )
}

pub(crate) fn for_uncountable_kind(kind: &str, verb: &str) -> String {
    format!(
        "{kind} cannot be counted, as it has no verb {verb}; choose a kind that `kubectl \
         api-resources --verbs=list,watch` shows"
    )
}

pub(crate) fn for_any_request(failure: &Failure) -> &'static str {
    match failure.code {
        Some(StatusCode::UNAUTHORIZED) => {
            "the credentials were refused; check them with `kubectl auth whoami`"
        }
        None => "check the connection to the cluster with `kubectl cluster-info`",
        Some(_) => "check the API server with `kubectl get --raw '/readyz?verbose'`",
    }
}

fn is_ours(resource: &ApiResource) -> bool {
    resource.group == proportional_scaler_api::scaler::api_resource().group
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_asked_for_only_if_no_other_authorizer_gave_a_reason() {
        let request = r#"deployments.apps "a" is forbidden: User "system:serviceaccount:b:c" cannot patch resource "deployments/scale" in API group "apps" in the namespace "d""#;
        for (message, asks_for_a_rule) in [
            (request.into(), Some(true)),
            (format!(r#"{request}: RBAC: clusterrole "e" not found"#), Some(true)),
            (
                format!("{request}: GKE Warden authz [denied]: the namespace is managed"),
                Some(false),
            ),
            (r#"admission webhook "freeze" denied the request"#.into(), None),
        ] {
            let remedy = for_refusal(&Failure::answered(403, &message), "apps", "x", "patch");
            assert_eq!(remedy.map(|text| text.contains("RBAC rule")), asks_for_a_rule, "{message}");
        }
    }
}
