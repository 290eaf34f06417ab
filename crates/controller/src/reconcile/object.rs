//! One of our own objects: as the watch brings it, and the little that the store keeps.

use std::{borrow::Cow, sync::Arc};

use jiff::Timestamp;
use kube::{
    Resource,
    core::{NamespaceResourceScope, ObjectMeta},
};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{
    cluster::Versioned,
    kind::{Invalid, Kind, Machine},
    report::{Noun, ObjectId},
    target::{Feeds, Guard, Sources},
    trigger::Trigger,
};

/// Spec and status stay text here, so that an unreadable object cannot block the list.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct RawObject {
    pub(super) metadata: Metadata,
    #[serde(default)]
    spec: Box<RawValue>,
    #[serde(default)]
    pub(super) status: Box<RawValue>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Metadata {
    pub(super) name: String,
    pub(super) namespace: String,
    pub(super) uid: String,
    generation: i64,
    resource_version: Option<String>,
    creation_timestamp: Timestamp,
}

/// One generation of an object: its parsed spec, subscribed to all that it depends on. Dropping it
/// ends those subscriptions, and its claim on the target.
pub(super) struct Object<K: Kind> {
    /// Only the name and the namespace, which are the store's key.
    metadata: ObjectMeta,
    pub(super) id: Arc<ObjectId>,
    pub(super) generation: i64,
    pub(super) subscribed: Arc<Subscribed<K>>,
    pub(super) trigger: Trigger,
    /// The one thing that is kept of its stored status.
    pub(super) guard: Guard,
}

type Subscribed<K> = Result<(Arc<<K as Machine>::Spec>, Feeds), Invalid>;

impl RawObject {
    pub(super) fn id(&self, noun: Noun) -> ObjectId {
        let Metadata { name, namespace, uid, creation_timestamp, .. } = self.metadata.clone();
        ObjectId { noun, namespace: namespace.into(), name, uid, created: creation_timestamp }
    }

    pub(super) fn guarded(&self) -> Option<bool> {
        #[derive(Deserialize)]
        struct Status {
            guarded: bool,
        }
        serde_json::from_str(self.status.get()).ok().map(|Status { guarded }| guarded)
    }
}

impl Versioned for RawObject {
    fn resource_version(&self) -> Option<&str> {
        self.metadata.resource_version.as_deref()
    }
}

impl<K: Kind> Object<K> {
    pub(super) fn new(
        raw: &RawObject,
        id: Arc<ObjectId>,
        trigger: Trigger,
        sources: &Sources,
    ) -> Self {
        let (name, namespace) = (Some(id.name.clone()), Some(id.namespace.to_string()));
        Self {
            metadata: ObjectMeta { name, namespace, ..ObjectMeta::default() },
            generation: raw.metadata.generation,
            subscribed: Arc::new(K::subscribe(&raw.spec, &id, sources, &trigger)),
            id,
            trigger,
            guard: Guard::default(),
        }
    }

    /// Whether `raw` is this very object and generation.
    pub(super) fn is_generation_of(&self, raw: &RawObject) -> bool {
        (&self.id.uid, self.generation) == (&raw.metadata.uid, raw.metadata.generation)
    }

    pub(super) fn spec(&self) -> Option<&K::Spec> {
        self.subscribed.as_ref().as_ref().ok().map(|(spec, _)| &**spec)
    }
}

impl<K: Kind> Clone for Object<K> {
    fn clone(&self) -> Self {
        Self {
            metadata: self.metadata.clone(),
            id: self.id.clone(),
            generation: self.generation,
            subscribed: self.subscribed.clone(),
            trigger: self.trigger.clone(),
            guard: self.guard,
        }
    }
}

/// What `#[resource(inherit)]` derives, which cannot take a type parameter.
impl<K: Kind> Resource for Object<K> {
    type DynamicType = ();
    type Scope = NamespaceResourceScope;

    fn kind((): &()) -> Cow<'_, str> {
        K::Resource::kind(&())
    }

    fn group((): &()) -> Cow<'_, str> {
        K::Resource::group(&())
    }

    fn version((): &()) -> Cow<'_, str> {
        K::Resource::version(&())
    }

    fn plural((): &()) -> Cow<'_, str> {
        K::Resource::plural(&())
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
