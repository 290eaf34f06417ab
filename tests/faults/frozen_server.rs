//! Two API servers behind a TCP balancer, of which the operator's loses etcd.

use testbed::{Cluster, Proxy, SecondServer};

use crate::scene::{BINARY, Scene, window};

/// The balancer keeps old connections, and sends new ones to the healthy server.
fn lose_etcd(ours: &SecondServer, balancer: &Proxy) {
    ours.freeze();
    balancer.divert(None);
}

#[test]
fn a_frozen_server_is_left_behind() {
    let cluster = Cluster::builder().audit().start();
    cluster.install_crd(BINARY);
    let ours = cluster.second_server();
    a_rise_is_followed(&Scene::within(&cluster, "rise", 2), &ours);
}

fn a_rise_is_followed(scene: &Scene, ours: &SecondServer) {
    let (app, balancer) = (scene.app("web", 1, window(0)), scene.proxy());
    balancer.divert(Some(ours.address()));
    // No timeout helps it away from the frozen server.
    let _operator = scene.operator("watch-timeout=2s,request-timeout=1h").via(&balancer).start();
    scene.await_counts(&app, 2, 2);

    lose_etcd(ours, &balancer);
    scene.set_nodes(6);
    scene.await_counts(&app, 6, 6);
    ours.thaw();
}
