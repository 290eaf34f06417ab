//! What the admission policies add to a request. Each runs once for each of our objects in the request's namespace.

use std::time::Instant;

use anyhow::Result;
use serde_json::{Value, json};
use testbed::{Scaler, eventually_eq};

use crate::bench::figures::{Row, median};
use crate::bench::ours::Ours;
use crate::bench::shapes::{pod, resizer, scaler};
use crate::bench::tenant::Tenant;
use crate::bench::{Bench, fleet, progress};

const WITHOUT: &str = "no policies";
const UPDATE: Row = Row("Updating a Deployment", "ms", WITHOUT);
const CREATION: Row = Row("Creating a pod", "ms", WITHOUT);

pub(in crate::bench) fn measure(bench: &mut Bench<'_>) -> Result<()> {
    let cluster = bench.cluster;
    for count in [1, 10, bench.options.scalers] {
        let mut tenant = Tenant::new(cluster, count, &scaler::constant());
        tenant.operator_flags = &["--admission-policies"];
        let (namespace, target) = (tenant.namespace.as_str(), tenant.target());
        let owner = ("Deployment", target.name.as_str());
        let update = || {
            let edit = json!({"metadata": {"annotations": {"edit": fastrand::u64(..).to_string()}}, "spec": {"replicas": 0}});
            cluster.patch(&target.path(), &edit)["spec"]["replicas"].take()
        };
        let create = || {
            let pod = pod::json(owner, fastrand::usize(..1_000_000));
            let mut pod =
                cluster.create(&format!("{}?dryRun=All", fleet::pods_path(namespace)), &pod);
            pod["spec"]["containers"][0]["resources"]["requests"]["memory"].take()
        };
        if count == 1 {
            time(bench, UPDATE, WITHOUT, update, json!(0))?;
            time(bench, CREATION, WITHOUT, create, json!("128Mi"))?;
            cluster.install_guard();
        }

        progress(&format!("{count} scalers, and then as many resizers"));
        let ours = Ours::serve(bench, &tenant);
        tenant.await_served();
        cluster.await_status(&Scaler::new(namespace, owner.1), json!({"guarded": true}));
        time(bench, UPDATE, &format!("scalers: {count}"), update, json!(1))?;

        let (admin, resizers) = (bench.fleet.admin, resizer::collection(namespace));
        // The first is among those whose pods are watched. The others have nothing to write.
        admin.create(&resizers, &resizer::in_place(owner, 160));
        eventually_eq("the size of a new pod", create, json!("160Mi"));
        fleet::in_parallel(&tenant.names[1..], |name| {
            fleet::send(admin, "POST", &resizers, &resizer::in_place(("Deployment", name), 128));
        });
        ours.await_quiet(cluster);
        time(bench, UPDATE, &format!("scalers and resizers: {count} each"), update, json!(1))?;
        time(bench, CREATION, &format!("resizers: {count}"), create, json!("160Mi"))?;
        ours.stop()?;
    }
    Ok(())
}

/// Once `request` has the `outcome` that shows whether a policy acts.
fn time(
    bench: &mut Bench<'_>,
    row: Row,
    subject: &str,
    request: impl Fn() -> Value,
    outcome: Value,
) -> Result<()> {
    eventually_eq(&format!("the outcome of {} beside {subject}", row.0), &request, outcome);
    bench.repeat(&format!("beside {subject}"), |bench| {
        let time_one = |_| {
            let started = Instant::now();
            request();
            started.elapsed().as_secs_f64() * 1e3
        };
        let samples: Vec<_> = (0..bench.options.samples / 20).map(time_one).collect();
        bench.figures.record(row, subject, median(&samples));
        Ok(())
    })
}
