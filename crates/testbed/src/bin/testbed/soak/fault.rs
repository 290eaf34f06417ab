//! The faults. Each begins, lasts through a change of size, and is mended.

use std::thread::sleep;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use testbed::{Permission, Proxy, Signal};

use super::http_fault::HttpFault;
use super::ledger::{App, NAMESPACE};
use super::replica::USERS;
use super::world::{LATENCY, NODES, World};

/// For how long a check against etcd lets an operator cut.
const CONFIRMATION: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fault {
    Sigterm,
    Kill,
    Freeze,
    CutLeader,
    CutBoth,
    StallLeader,
    StallBoth,
    RestartApiServer,
    FrozenServer,
    SlowWebhook,
    ClockStep,
    RevokeNodes,
    RevokeScale,
    Reset,
    Raise,
    RecreateTarget,
    RecreateScaler,
    Twin,
    Hpa,
    Http(HttpFault),
}

impl Fault {
    const ALL_BUT_HTTP: [Self; 19] = [
        Self::Sigterm,
        Self::Kill,
        Self::Freeze,
        Self::CutLeader,
        Self::CutBoth,
        Self::StallLeader,
        Self::StallBoth,
        Self::RestartApiServer,
        Self::FrozenServer,
        Self::SlowWebhook,
        Self::ClockStep,
        Self::RevokeNodes,
        Self::RevokeScale,
        Self::Reset,
        Self::Raise,
        Self::RecreateTarget,
        Self::RecreateScaler,
        Self::Twin,
        Self::Hpa,
    ];

    pub(super) fn any(random: &mut fastrand::Rng) -> Self {
        let all = [&Self::ALL_BUT_HTTP[..], &HttpFault::ALL.map(Self::Http)].concat();
        all[random.usize(..all.len())]
    }

    pub(super) fn strike(self, world: &mut World<'_>, random: &mut fastrand::Rng) {
        let (nodes, app) = (random.u32(NODES), App::any_unpaced(random));
        // Shorter than the Lease, or longer.
        let length = Duration::from_millis(random.u64(500..6000));
        let (cluster, leader) = (world.cluster, world.pair.leader());
        let (target, scaler) = (app.target(), app.scaler());
        let churn = |world: &mut World<'_>| {
            world.resize(nodes);
            // Silence takes time to notice. In any other fault the operator knows, or knows that it does not.
            if !matches!(self, Self::Freeze | Self::StallLeader | Self::StallBoth) {
                world.expect_known_within(LATENCY);
            }
            sleep(length);
        };

        match self {
            Self::Sigterm | Self::Kill => {
                let signal = if self == Self::Kill { Signal::KILL } else { Signal::TERM };
                world.pair.operators[leader].signal(signal);
                churn(world);
                world.pair.restart(leader, signal);
            }
            Self::Freeze => {
                world.pair.operators[leader].signal(Signal::STOP);
                churn(world);
                world.pair.operators[leader].signal(Signal::CONT);
            }
            Self::CutLeader | Self::CutBoth | Self::StallLeader | Self::StallBoth => {
                let both = matches!(self, Self::CutBoth | Self::StallBoth);
                let cuts = matches!(self, Self::CutLeader | Self::CutBoth);
                let proxies = &world.pair.proxies[if both { 0..=1 } else { leader..=leader }];
                let disrupt = if cuts { Proxy::cut } else { Proxy::stall };
                proxies.iter().for_each(|proxy| disrupt(proxy));
                churn(world);
                world.pair.proxies.iter().for_each(|proxy| proxy.heal());
            }
            Self::RestartApiServer => {
                cluster.stop_api_server();
                cluster.start_api_server();
                churn(world);
            }
            Self::FrozenServer => {
                let (server, proxy) = (cluster.second_server(), &world.pair.proxies[leader]);
                proxy.divert(Some(server.address()));
                // Each watch is renewed by then, on the second server.
                sleep(Duration::from_secs(3));
                server.freeze();
                // The balancer takes its time to notice.
                world.resize(nodes);
                world.expect_known_within(CONFIRMATION + LATENCY);
                sleep(length * 2);
                world.pair.proxies[leader].divert(None);
                world.await_seen();
            }
            Self::SlowWebhook => {
                let _webhook = cluster.hanging_webhook(NAMESPACE, 1);
                world.resize(nodes);
                sleep(length);
            }
            Self::ClockStep => {
                let days = SignedDuration::from_hours(if random.bool() { 48 } else { -48 });
                world.pair.clock.as_ref().inspect(|clock| clock.set_offset(days));
                churn(world);
                world.pair.clock.as_ref().inspect(|clock| clock.set_offset(SignedDuration::ZERO));
            }
            Self::RevokeNodes | Self::RevokeScale => {
                let resource =
                    if self == Self::RevokeNodes { "nodes" } else { "deployments/scale" };
                let all = USERS.iter().flat_map(|user| Permission::of_operator(user, None));
                let permissions: Vec<_> = all.filter(|p| p.resource == resource).collect();
                cluster.revoke(&permissions);
                churn(world);
                cluster.grant(&permissions);
            }
            Self::Reset => {
                for _ in 0..4 {
                    cluster.set_replicas(&target, 1, "helm");
                    sleep(length / 8);
                }
                churn(world);
            }
            Self::Raise => {
                let (replicas, before) =
                    (cluster.replicas(&target).max(*NODES.end()) + 1, Timestamp::now());
                cluster.set_replicas(&target, replicas, "kubectl");
                world.ledger.need(app, replicas, Timestamp::now(), before);
                churn(world);
            }
            Self::RecreateTarget => {
                cluster.delete(&target.path());
                churn(world);
                cluster.create_workload(&target, 1);
            }
            Self::RecreateScaler => {
                cluster.delete(&scaler.path());
                churn(world);
                cluster.create_scaler(&scaler.namespace, &scaler.name, app.spec());
            }
            Self::Twin => {
                let spec = json!({"scaleTargetRef": target.reference(), "ladder": {"nodesToReplicas": [[1, 1]]}, "maxReplicas": 1});
                let twin = cluster.create_scaler(&scaler.namespace, "twin", spec);
                churn(world);
                cluster.delete(&twin.path());
            }
            Self::Hpa => {
                let hpa = cluster.create_hpa("load", &target, 1, 10);
                churn(world);
                cluster.delete(&hpa);
            }
            Self::Http(fault) => fault.strike(world, random),
        }
    }
}
