//! The other objects in the manifests. They may be applied together with the scalers and resizers, so
//! the cluster need not have them yet.

use std::collections::HashMap;

use proportional_scaler_api::identity;
use serde_json::Value;

use crate::autoscaler::Autoscaler;

/// The containers of each object, by its namespace and its identity.
#[derive(Default)]
pub(super) struct Declared(HashMap<(Option<String>, String), Vec<String>>);

impl Declared {
    pub(super) fn add(&mut self, object: &Value) {
        let [version, kind, name] =
            [&object["apiVersion"], &object["kind"], &object["metadata"]["name"]]
                .map(|field| field.as_str().unwrap_or_default());
        let identity = identity(version.split_once('/').map_or("", |(group, _)| group), kind, name);
        let pod = &object["spec"]["template"]["spec"];
        let lists = ["containers", "initContainers"].map(|list| pod[list].as_array());
        let names = lists.into_iter().flatten().flatten().filter_map(|it| it["name"].as_str());
        let namespace = object["metadata"]["namespace"].as_str().map(Into::into);
        self.0.insert((namespace, identity), names.map(Into::into).collect());
    }

    /// The containers of its target, if the manifests have that.
    pub(super) fn target_of(&self, autoscaler: &Autoscaler) -> Option<&[String]> {
        let within = |namespace| self.0.get(&(namespace, autoscaler.spec.target_identity()));
        within(autoscaler.namespace.clone()).or_else(|| within(None)).map(Vec::as_slice)
    }
}
