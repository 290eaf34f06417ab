//! Two replicas: only one writes, and the other carries on where it stopped.

use jiff::Timestamp;
use serde_json::{Value, json};
use testbed::{AuditEntry, Operator, Proxy, Signal, Verdict, Webhook, eventually, eventually_eq};

use crate::scene::{Account, App, Scene, assert_apart, await_watch_health, paced, window};

const LEASE_SECONDS: i64 = 6;

struct Replica {
    account: Account,
    proxy: Proxy,
    operator: Operator,
}

impl Replica {
    fn start(scene: &Scene, name: &str, lease_seconds: i64) -> Self {
        let (account, proxy) = (scene.account(name), scene.proxy());
        let operator = (scene.operator_as(&account, &format!("lease={lease_seconds}s")))
            .args(&["--leader-elect", "--leader-election-namespace", scene.namespace])
            .via(&proxy)
            .start();
        Self { account, proxy, operator }
    }

    fn leader_and_standby(scene: &Scene, lease_seconds: i64) -> [Self; 2] {
        [("old", "leading"), ("new", "standing by")].map(|(name, announcement)| {
            let replica = Self::start(scene, name, lease_seconds);
            replica.operator.await_log(announcement);
            replica
        })
    }

    /// Its writes, to the Lease or to anything else.
    fn writes(&self, scene: &Scene, to_lease: bool) -> Vec<AuditEntry> {
        let mut requests = scene.requests();
        requests.retain(|r| {
            r.user == self.account.user && r.is_write() && (r.resource == "leases") == to_lease
        });
        requests
    }

    /// Leaves it with a write under way, until the webhook is dropped.
    fn hang_in_a_write(&self, scene: &Scene, webhook: &Webhook) -> App {
        let user = self.account.user.clone();
        webhook.judge(move |request| {
            if request["userInfo"]["username"] == *user { Verdict::Hang } else { Verdict::Allow }
        });
        let app = scene.app("web", 1, window(0));
        eventually_eq("the writes under way", || webhook.requests().len(), 1);
        app
    }

    fn await_standing_by(&self) {
        let leads = || self.operator.metric("proportional_scaler_leader", &[]);
        eventually_eq("the leader gauge", leads, Some(0.0));
        assert_eq!(self.operator.get("/readyz").code, 200);
        assert!(!self.operator.metrics().contains("scaler_namespace"));
    }
}

/// A window in progress, which every leader must end at the same instant.
struct Hold {
    app: App,
    ends: Value,
}

impl Hold {
    /// Shrinks the scene from 5 nodes to 4.
    fn begin(scene: &Scene) -> Self {
        let app = scene.app("held", 5, window(3600));
        scene.await_counts(&app, 5, 5);
        scene.set_nodes(4);
        scene.await_counts(&app, 5, 4);
        let ends = scene.status(&app.scaler)["nextChangeTime"].take();
        assert!(ends.is_string());
        Self { app, ends }
    }

    /// A change of size makes the present leader speak.
    #[track_caller]
    fn assert_unmoved(&self, scene: &Scene, nodes: u32) {
        scene.set_nodes(nodes as usize);
        scene.await_counts(&self.app, 5, nodes);
        assert_eq!(scene.status(&self.app.scaler)["nextChangeTime"], self.ends);
    }
}

/// The old leader wrote only under its claim, and the new one waited for the whole Lease.
#[track_caller]
fn assert_handover_after_expiry(scene: &Scene, old: &Replica, new: &Replica) {
    let acquired =
        new.writes(scene, true).iter().find(|r| r.code == 200).expect("a Lease").received;
    let renewals = old.writes(scene, true).into_iter().filter(|r| r.code < 300);
    assert_apart(renewals.map(|r| r.received).max().expect("a renewal"), acquired, LEASE_SECONDS);
    for write in old.writes(scene, false) {
        assert!(write.received < acquired, "after {acquired}: {write:#?}");
    }
    for write in new.writes(scene, false) {
        assert!(write.received > acquired, "before {acquired}: {write:#?}");
    }
}

#[test]
fn a_standby_only_watches_until_sigterm_hands_it_the_lease() {
    let scene = Scene::new("sigterm", 5);
    // The Lease outlasts the test's patience, so only a release can hand it over.
    let [old, new] = Replica::leader_and_standby(&scene, 90);
    let hold = Hold::begin(&scene);
    let paced = scene.app("paced", 9, paced(2, 1800));
    scene.await_counts(&paced, 7, 4);

    new.await_standing_by();
    await_watch_health(&new.operator, "deployments", true);
    assert!(new.writes(&scene, false).is_empty() && new.writes(&scene, true).is_empty());

    old.operator.signal(Signal::TERM);
    assert!(old.operator.await_exit().success());
    hold.assert_unmoved(&scene, 3);
    scene.await_counts(&paced, 7, 3);
    scene.await_writes(&paced, &[7]);

    let release = old.writes(&scene, true).pop().unwrap();
    assert_eq!(release.body["spec"]["holderIdentity"], "");
    assert!(old.writes(&scene, false).iter().all(|write| write.received < release.received));
    let lease = new.writes(&scene, true).remove(0).body;
    assert!(lease["metadata"]["resourceVersion"].is_string());
    assert_eq!(lease["spec"]["leaseTransitions"], 1);
    assert_eq!(lease["spec"]["leaseDurationSeconds"], 90);
    assert_eq!(lease["spec"]["acquireTime"], lease["spec"]["renewTime"]);
}

#[test]
fn after_a_kill_the_standby_waits_out_the_lease_and_the_window() {
    let scene = Scene::new("kill", 5);
    let [old, new] = Replica::leader_and_standby(&scene, LEASE_SECONDS);
    let brief = scene.app("brief", 5, window(9));
    scene.await_counts(&brief, 5, 5);
    let before_shrinking = Timestamp::now();
    let hold = Hold::begin(&scene);
    scene.await_counts(&brief, 5, 4);

    old.operator.signal(Signal::KILL);
    let writes = scene.await_writes(&brief, &[4]);
    assert_apart(before_shrinking, writes[0].at, 9);
    hold.assert_unmoved(&scene, 3);
    assert_handover_after_expiry(&scene, &old, &new);
}

#[test]
fn a_leader_that_is_cut_off_stops_before_the_standby_starts() {
    let scene = Scene::new("cut-off", 5);
    let [old, new] = Replica::leader_and_standby(&scene, LEASE_SECONDS);
    let hold = Hold::begin(&scene);
    // It has a write to make every second, wherever the leadership lies.
    let busy = scene.app("busy", 100, paced(1, 1));
    eventually("a first step", || scene.replicas(&busy.target), |&replicas| replicas < 100);

    old.proxy.cut();
    new.operator.await_log("leading");
    old.await_standing_by();
    old.proxy.heal();
    await_watch_health(&old.operator, "nodes", true);
    hold.assert_unmoved(&scene, 3);
    assert_handover_after_expiry(&scene, &old, &new);
}

#[test]
fn a_leader_that_cannot_renew_stops_writing_though_it_still_could() {
    let scene = Scene::new("no-renewal", 5);
    let [old, new] = Replica::leader_and_standby(&scene, LEASE_SECONDS);
    let busy = scene.app("busy", 100, paced(1, 1));
    scene.revoke(&old.account.may(&["update"], "leases"));

    new.operator.await_log("leading");
    let found = scene.replicas(&busy.target);
    eventually("two more steps", || scene.replicas(&busy.target), |&now| now + 2 <= found);
    assert_handover_after_expiry(&scene, &old, &new);
    assert!(old.operator.await_log("cannot use the Lease").contains("resources: [leases]"));
}

#[test]
fn a_deposed_leader_exports_no_object_though_its_write_is_under_way() {
    let scene = Scene::new("deposed", 5);
    let webhook = scene.webhook(scene.namespace);
    let old = Replica::start(&scene, "old", LEASE_SECONDS);
    old.hang_in_a_write(&scene, &webhook);
    assert!(old.operator.metrics().contains("scaler_namespace"));

    scene.revoke(&old.account.may(&["update"], "leases"));
    old.await_standing_by();
}

#[test]
fn a_frozen_leader_wakes_to_write_nothing_and_its_write_under_way_fails() {
    let scene = Scene::new("frozen", 5);
    let webhook = scene.webhook(scene.namespace);
    let [old, new] = Replica::leader_and_standby(&scene, LEASE_SECONDS);
    let hold = Hold::begin(&scene);
    let app = old.hang_in_a_write(&scene, &webhook);

    old.operator.signal(Signal::STOP);
    hold.assert_unmoved(&scene, 3);
    scene.await_replicas(&app.target, 3);
    drop(webhook);
    let outcome =
        || old.writes(&scene, false).iter().find(|r| r.subresource == "scale").map(|r| r.code);
    eventually_eq("the answer to the old leader's write", outcome, Some(422));

    old.operator.signal(Signal::CONT);
    old.await_standing_by();
    hold.assert_unmoved(&scene, 2);
    scene.await_writes(&app, &[3, 2]);
    assert_handover_after_expiry(&scene, &old, &new);
}

#[test]
fn a_deleted_lease_is_waited_out_for_our_own_duration_only() {
    let scene = Scene::new("foreign-lease", 2);
    let leases = format!("/apis/coordination.k8s.io/v1/namespaces/{}/leases", scene.namespace);
    let spec = json!({"holderIdentity": "another", "leaseDurationSeconds": 86_400});
    scene.create(&leases, &json!({"metadata": {"name": "proportional-scaler"}, "spec": spec}));
    let app = scene.app("web", 1, window(0));
    let replica = Replica::start(&scene, "operator", 3);
    replica.operator.await_log("standing by");
    // While the Lease exists, its own duration counts.
    scene.assert_stays(&app, 1, 4);

    scene.delete(&format!("{leases}/proportional-scaler"));
    scene.await_writes(&app, &[2]);
}
