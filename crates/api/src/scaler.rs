//! The `ProportionalScaler` resource: a replica count that follows the size of the cluster.
//!
//! ```
//! use kube::{Api, Client, ResourceExt};
//! use proportional_scaler_api::ProportionalScaler;
//! use serde_json::json;
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let spec = json!({ "scaleTargetRef": { "name": "coredns" }, "linear": { "nodesPerReplica": 16 } });
//! let scaler = ProportionalScaler::new("coredns", serde_json::from_value(spec)?);
//! assert_eq!(scaler.parse_spec()?.target.to_string(), "Deployment/coredns");
//! # Ok(()) }
//!
//! async fn create_and_list(client: Client, scaler: &ProportionalScaler) -> kube::Result<()> {
//!     let scalers = Api::<ProportionalScaler>::namespaced(client, "kube-system");
//!     scalers.create(&Default::default(), scaler).await?;
//!     for scaler in scalers.list(&Default::default()).await? {
//!         let desired = scaler.status.as_ref().and_then(|status| status.desired_replicas);
//!         println!("{} wants {desired:?}", scaler.name_any());
//!     }
//!     Ok(())
//! }
//! ```

mod count;
mod history;
mod parse;
pub mod spec;
mod status;
mod target;

use kube::{CustomResourceExt, core::ApiResource};
use serde_json::Value;

pub use self::{
    count::{CountField, CountSpec},
    history::{Recalled, StoredHistory},
    parse::Spec,
    status::{ExcludedNodes, Guard, Status},
    target::{BuiltInKind, Kind, TargetRef},
};

/// Group, version, kind and plural of the resource.
pub fn api_resource() -> ApiResource {
    spec::ProportionalScaler::api_resource()
}

/// The CustomResourceDefinition, as JSON.
pub fn crd() -> Value {
    crate::crd::generate::<spec::ProportionalScaler>()
}
