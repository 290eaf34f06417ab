//! CPA as a container of a workload.

use anyhow::{Context, bail};

use super::{
    params::Params,
    setup::{FLAGS, Setup},
    version::Version,
};
use crate::import::read::{
    container::Container,
    flags::Flags,
    inputs::Inputs,
    source::{Origin, qualified},
};

pub(crate) fn setup(container: &Container<'_>, inputs: &Inputs) -> anyhow::Result<Setup> {
    let flags = container.flags(&FLAGS, "MY_POD_NAMESPACE")?;
    let params = params(&flags, inputs, &container.workload.origin)?;
    Setup::new(&flags, params, Version::of(container.image_tag()))
}

/// The ConfigMap if there is one. CPA reads `--default-params` only to create it.
fn params(flags: &Flags, inputs: &Inputs, origin: &Origin) -> anyhow::Result<Params> {
    let namespace = flags.get("namespace");
    let name = flags.get("configmap");
    let data = name.map(|name| inputs.config_map(namespace, name)).transpose()?.flatten();
    let shown = qualified(namespace, name);
    match (data, flags.get("default-params")) {
        (Some(data), defaults) => {
            let (params, remarks) =
                Params::from_config_map(&data).with_context(|| format!("ConfigMap {shown}"))?;
            remarks.iter().for_each(|remark| origin.warn(remark));
            if defaults.is_some_and(|json| !Params::from_flag(json).is_ok_and(|(p, _)| p == params))
            {
                origin.warn(format_args!(
                    "ConfigMap {shown} and --default-params disagree; as in CPA, the ConfigMap wins"
                ));
            }
            Ok(params)
        }
        (None, Some(defaults)) => {
            let (params, remarks) = Params::from_flag(defaults).context("--default-params")?;
            remarks.iter().for_each(|remark| origin.warn(remark));
            if name.is_some() && inputs.cluster.is_some() {
                origin.warn(format_args!(
                    "using --default-params, as ConfigMap {shown} is not in the cluster; a running \
                     CPA would have made it"
                ));
            } else if name.is_some() {
                origin.warn(format_args!(
                    "using --default-params, as ConfigMap {shown} is not in the input; if it has \
                     been edited in the cluster, add it or use --live"
                ));
            }
            Ok(params)
        }
        (None, None) if name.is_none() => bail!("it has neither --configmap nor --default-params"),
        (None, None) => {
            bail!("there is no --default-params, and ConfigMap {shown} {}", inputs.not_found())
        }
    }
}
