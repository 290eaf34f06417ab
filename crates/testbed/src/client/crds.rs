//! Waiting until a custom kind can be used.

use serde_json::{Value, json};

use super::Client;
use crate::{eventually, eventually_eq, must};

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

impl Client {
    /// Waits until the kind of every CRD is served, and can be created without delay.
    #[track_caller]
    pub fn await_crds_usable(&self) {
        for crd in self.list(CRDS) {
            self.await_crd_usable(crd["metadata"]["name"].as_str().unwrap_or_default());
        }
    }

    /// The same for one CRD, in a cluster in which others may be going away.
    #[track_caller]
    pub fn await_crd_usable(&self, name: &str) {
        let crd = self.get(&format!("{CRDS}/{name}"));
        let text = |field| crd.pointer(field).and_then(Value::as_str).unwrap_or_default();
        self.await_served(
            text("/spec/group"),
            text("/spec/versions/0/name"),
            text("/spec/names/plural"),
        );
        self.backdate_crd(name);
    }

    /// Waits until a kind can be listed and kubectl can discover it.
    #[track_caller]
    pub(super) fn await_served(&self, group: &str, version: &str, plural: &str) {
        let root = format!("/apis/{group}/{version}");
        for path in [&format!("{root}/{plural}"), &root] {
            eventually_eq(
                &format!("the answer to GET {path}"),
                || must(self.try_get(path)).code,
                200,
            );
        }
        for (path, list, name) in [("/apis", "groups", group), (&root, "resources", plural)] {
            eventually(
                &format!("{path} to list {name}"),
                || self.get(path)[list].take(),
                |entries| {
                    entries.as_array().into_iter().flatten().any(|entry| entry["name"] == name)
                },
            );
        }
    }

    /// The API server delays each create by 2 s while a CRD is under 5 s old, for the sake of peers that it lacks here.
    #[track_caller]
    fn backdate_crd(&self, name: &str) {
        let path = format!("{CRDS}/{name}/status");
        let count = self.get(&path)["status"]["conditions"].as_array().map_or(0, Vec::len);
        let backdate = |index| {
            let field = format!("/status/conditions/{index}/lastTransitionTime");
            json!({"op": "add", "path": field, "value": "2000-01-01T00:00:00Z"})
        };
        self.patch(&path, &(0..count).map(backdate).collect());
    }
}
