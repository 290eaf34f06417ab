//! Namespaced Roles, and permissions that are revoked and restored.

use serde_json::json;
use testbed::{AuditEntry, Handling, Permission, eventually};

use crate::scene::{Scene, await_watch_health, log_lines, window};

/// A permission is checked only when a watch is renewed.
const TIMINGS: &str = "watch-timeout=1s,nodes-grace=2s";

#[test]
fn several_namespaces_need_only_roles_and_others_are_left_alone() {
    let scenes = ["tenant-a", "tenant-b", "tenant-c"].map(|name| Scene::new(name, 2));
    let apps = scenes.each_ref().map(|scene| scene.app("web", 1, window(0)));
    let [a, b, c] = &scenes;
    let account = a.account("operator");
    let mut roles = Permission::of_operator(&account.user, Some(b.namespace));
    roles.retain(|permission| permission.namespace.is_some());
    b.grant(&roles);

    let operator = a.operator_as(&account, "").args(&["--namespace", b.namespace]).start();
    a.await_counts(&apps[0], 2, 2);
    b.await_counts(&apps[1], 2, 2);
    assert_eq!(c.replicas(&apps[2].target), 1);
    // These Roles leave out resizers, which is no fault.
    let refused = |r: &AuditEntry| {
        r.user == account.user && r.code == 403 && r.resource != "proportionalresizers"
    };
    assert!(a.audit_log_where(refused).is_empty(), "{}", operator.logs());
    assert_eq!(log_lines(&operator, "WARN"), 0, "{}", operator.logs());
}

#[test]
fn a_forbidden_namespace_leaves_the_others_served_and_the_operator_ready() {
    let [served, late] = ["served", "served-late"].map(|name| Scene::new(name, 2));
    let [app, late_app] = [&served, &late].map(|scene| scene.app("web", 1, window(0)));
    let account = served.account("operator");
    // A namespace that was deleted has lost its Roles too.
    let others = ["--namespace", "deleted", "--namespace", late.namespace];
    let operator = served.operator_as(&account, "").args(&others).start();
    served.await_counts(&app, 2, 2);
    served.set_nodes(1);
    served.await_writes(&app, &[2, 1]);
    served.await_condition(&app.scaler, "Ready", "Reconciled");
    assert!(operator.await_log("namespace=\"deleted\"").contains("RBAC rule"));
    await_watch_health(&operator, "proportionalscalers", false);

    let mut roles = Permission::of_operator(&account.user, Some(late.namespace));
    roles.retain(|permission| permission.namespace.is_some());
    late.grant(&roles);
    late.await_counts(&late_app, 2, 2);
}

#[test]
fn without_nodes_nothing_scales_down_and_the_status_says_why() {
    let scene = Scene::new("no-nodes", 4);
    let (account, app) = (scene.account("operator"), scene.app("web", 9, window(0)));
    let reading = account.may(&["list", "watch"], "nodes");
    scene.revoke(&reading);
    let operator = scene.operator_as(&account, TIMINGS).spawn();
    scene.await_reason(&app.scaler, "NodesUnavailable", "resources: [nodes]");
    assert_eq!(["/readyz", "/healthz"].map(|probe| operator.get(probe).code), [503, 200]);
    scene.grant(&reading);
    scene.await_writes(&app, &[4]);
    scene.await_condition(&app.scaler, "Ready", "Reconciled");

    scene.revoke(&reading);
    await_watch_health(&operator, "nodes", false);
    scene.patch_spec(&app.scaler, json!({"linear": {"nodesPerReplica": 2}}));
    scene.await_reason(&app.scaler, "NodesUnavailable", "resources: [nodes]");
    scene.set_nodes(6);
    scene.grant(&reading);
    scene.await_writes(&app, &[4, 3]);
    scene.await_condition(&app.scaler, "Ready", "Reconciled");
}

#[test]
fn a_forbidden_target_is_reported_with_the_missing_rule() {
    let scene = Scene::new("forbidden", 2);
    let (account, app) = (scene.account("operator"), scene.app("web", 2, window(0)));
    let _operator = scene.operator_as(&account, TIMINGS).start();
    scene.await_counts(&app, 2, 2);

    for (nodes, verbs, resource) in
        [(3, &["patch"][..], "deployments/scale"), (4, &["list", "watch"], "deployments")]
    {
        scene.revoke(&account.may(verbs, resource));
        scene.set_nodes(nodes as usize);
        scene.await_reason(&app.scaler, "Forbidden", &format!("resources: [{resource}]"));
        scene.grant(&account.may(verbs, resource));
        scene.await_condition(&app.scaler, "Ready", "Reconciled");
        scene.await_replicas(&app.target, nodes);
    }
}

#[test]
fn a_list_without_the_right_to_watch_is_no_recovery() {
    let scene = Scene::new("list-only", 2);
    let (account, app) = (scene.account("operator"), scene.app("web", 2, window(0)));
    scene.revoke(&account.may(&["watch"], "nodes"));
    let operator = scene.operator_as(&account, TIMINGS).spawn();
    scene.await_reason(&app.scaler, "NodesUnavailable", "verbs: [list, watch]");
    let lists = [("verb", "list"), ("resource", "nodes")];
    let lists = || operator.metric_sum("proportional_scaler_api_requests_total", &lists);
    let listed = lists();
    scene.assert_stays(&app, 2, 2);
    assert_eq!((lists(), log_lines(&operator, "works again")), (listed, 0));

    scene.grant(&account.may(&["watch"], "nodes"));
    scene.await_condition(&app.scaler, "Ready", "Reconciled");
}

#[test]
fn nothing_scales_down_by_a_spec_that_may_have_changed() {
    let scene = Scene::new("blind", 4);
    let (account, app) = (scene.account("operator"), scene.app("web", 4, window(0)));
    let operator = scene.operator_as(&account, TIMINGS).start();
    scene.await_counts(&app, 4, 4);

    let reading = account.may(&["list", "watch"], "proportionalscalers");
    scene.revoke(&reading);
    await_watch_health(&operator, "proportionalscalers", false);
    scene.set_nodes(2);
    scene.await_reason(&app.scaler, "Forbidden", "resources: [proportionalscalers]");
    scene.patch_spec(&app.scaler, json!({"minReplicas": 3}));
    scene.assert_stays(&app, 4, 1);
    scene.grant(&reading);
    scene.await_writes(&app, &[3]);
}

#[test]
fn without_the_right_to_watch_hpas_nothing_scales_down() {
    let scene = Scene::new("no-hpas", 4);
    let (account, app) = (scene.account("operator"), scene.app("web", 4, window(0)));
    // A missing permission is reported without waiting for the grace.
    let _operator = scene.operator_as(&account, "watch-timeout=1s,nodes-grace=1h").start();
    scene.await_counts(&app, 4, 4);

    let reading = account.may(&["list", "watch"], "horizontalpodautoscalers");
    scene.revoke(&reading);
    scene.await_reason(&app.scaler, "Forbidden", "resources: [horizontalpodautoscalers]");
    scene.set_nodes(2);
    scene.await_stale_hold(&app, 4, "horizontalpodautoscalers");
    scene.grant(&reading);
    scene.await_writes(&app, &[2]);
}

#[test]
fn a_forbidden_status_stops_no_event_and_an_event_says_why() {
    let scene = Scene::new("no-status", 2);
    let (account, app) = (scene.account("operator"), scene.app("web", 1, window(0)));
    scene.revoke(&account.may(&["patch"], "proportionalscalers/status"));
    let _operator = scene.operator_as(&account, "").start();
    scene.await_event(&app.scaler, "Scaled", "from 1 to 2");
    scene.await_event(&app.scaler, "Forbidden", "proportionalscalers/status");

    scene.set_nodes(3);
    scene.await_event(&app.scaler, "Scaled", "from 2 to 3");
    let warnings = scene.events(&app.scaler, "Forbidden");
    assert!(warnings.len() == 1 && warnings[0].starts_with("Warning: "), "{warnings:#?}");
}

#[test]
fn a_refusal_that_only_looks_like_rbac_keeps_the_servers_words() {
    let scene = Scene::new("autopilot", 2);
    let (app, proxy) = (scene.app("web", 1, window(0)), scene.http_proxy());
    // Shaped like GKE Autopilot's refusal of a managed namespace.
    let refuse = |verb: &'static str, resource: &'static str| {
        let cause = format!("the namespace is managed, and {verb} of {resource} is denied");
        let message = format!(
            "{resource} is forbidden: User \"operator\" cannot {verb} resource \"{resource}\" in \
             the namespace \"autopilot\": GKE Warden authz: {cause}"
        );
        proxy.handle_where(move |r| r.is(verb, resource), Handling::refuse(403, &message));
        proxy.cut_watches(resource);
        cause
    };
    let await_ready_message = |cause: String| {
        let ready = || scene.condition(&app.scaler, "Ready");
        eventually(&cause, ready, |ready| ready.iter().any(|r| r.message.contains(&cause)));
    };

    let cause = refuse("get", "leases");
    let elect = ["--leader-elect", "--leader-election-namespace", scene.namespace];
    let operator = scene.operator("nodes-grace=500ms").args(&elect).via(&proxy).start();
    operator.await_log(&cause);
    await_ready_message(refuse("patch", "deployments/scale"));
    await_ready_message(refuse("watch", "deployments"));
    await_ready_message(refuse("watch", "nodes"));
    scene.await_event(&app.scaler, "Forbidden", &refuse("patch", "proportionalscalers/status"));
}
