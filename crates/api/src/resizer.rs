//! The `ProportionalResizer` resource: requests and limits that follow the size of the cluster.
//!
//! ```
//! use kube::{Api, Client};
//! use proportional_scaler_api::ProportionalResizer;
//!
//! async fn suspend(client: Client) -> kube::Result<()> {
//!     let resizers = Api::<ProportionalResizer>::namespaced(client, "kube-system");
//!     let mut resizer = resizers.get("metrics-server").await?;
//!     resizer.spec.suspend = true;
//!     resizers.replace("metrics-server", &Default::default(), &resizer).await?;
//!     Ok(())
//! }
//! ```

mod amounts;
mod history;
mod limit_range;
mod metadata;
mod parse;
mod pod;
mod quota;
pub mod spec;
mod status;
mod target;
mod workload;

use kube::{CustomResourceExt, core::ApiResource};
use serde_json::Value;

pub use self::{
    history::StoredHistory,
    limit_range::LimitRangeObject,
    parse::Spec,
    pod::{PodSpec, Resources},
    quota::QuotaObject,
    status::{Guard, GuardedValue, NewPodValue, NewPods, PodCounts, Status},
    target::{TargetRef, WorkloadKind},
    workload::{Manager, WorkloadObject},
};

/// Group, version, kind and plural of the resource.
pub fn api_resource() -> ApiResource {
    spec::ProportionalResizer::api_resource()
}

/// The CustomResourceDefinition, as JSON.
pub fn crd() -> Value {
    crate::crd::generate::<spec::ProportionalResizer>()
}
