//! Whatever becomes of the operator, its CRDs or the API server, deploys go through.

use std::process::Command;

use serde_json::json;
use testbed::{eventually_eq, succeed};

use crate::scene::{DEPLOYER, Scene};

const OLD_CHART: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../tests/install/fixtures/proportional-scaler-0.1.0.tgz"
);

#[test]
fn deploys_go_through_after_a_restart_with_older_crds_and_with_none() {
    let scene = Scene::start();
    let [web, other] =
        [(); 2].map(|()| scene.create_target("Deployment", &json!({"replicas": 13})));
    let web = scene.guard_count(web, json!({"floor": 13}));
    scene.await_guard();
    let cut = json!({"replicas": 2});
    let count_after_a_cut = || {
        assert_eq!(scene.spec_after(&other, DEPLOYER, &cut)["replicas"], 2);
        assert_eq!(scene.spec_after(&web.target, "kubectl-edit", &cut)["replicas"], 2);
        let reply = scene.try_patch(&web.target, DEPLOYER, &json!({"spec": cut}));
        // An API server asks for a retry until it has read its own schemas, whatever the failure policy.
        assert!([200, 503].contains(&reply.code), "{}", reply.body);
        reply.json()["spec"]["replicas"].take()
    };
    let restart = || {
        scene.stop_api_server();
        scene.start_api_server();
    };

    restart();
    eventually_eq("the count after a restart", count_after_a_cut, 13);

    let in_chart = "proportional-scaler/crds/proportionalscalers.yaml";
    let old_crd = succeed(Command::new("tar").args(["-xzOf", OLD_CHART, in_chart]), "");
    let warnings = scene.apply_crds(&old_crd).stderr;
    assert!(warnings.contains("the newer fields are dropped"), "{warnings}");
    eventually_eq(
        "the pruned status",
        || scene.get(&web.guard)["status"]["guard"].take(),
        json!(null),
    );
    // The policies' copy is pruned when it next changes.
    scene.patch(&web.guard, &json!({"metadata": {"labels": {"changed": "true"}}}));
    eventually_eq("the count with the old CRD", count_after_a_cut, 2);

    scene.kubectl(&["delete", "crd", "--all"]);
    assert_eq!(count_after_a_cut(), 2);
    restart();
    assert_eq!(count_after_a_cut(), 2);
}
