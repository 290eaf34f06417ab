//! Lists and watches as protobuf, which only Kubernetes' own kinds have. It halves the API server's
//! work, and what we do not read is passed over by its length.

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, header::ACCEPT};
use kube::core::{
    ListMeta, WatchEvent,
    watch::{Bookmark, BookmarkMeta},
};
use prost::{Message, decode_length_delimiter};

use super::{
    reply::Reply,
    versioned::{Encoded, Versioned},
};
use crate::cluster::{
    failure::Failure,
    protobuf::{self, MAGIC, MEDIA_TYPE},
};

/// The keys of a message's first and second field, if those have a length.
const FIRST: usize = 1 << 3 | 2;
const SECOND: usize = 2 << 3 | 2;
/// A key and a length are one varint each.
const LONGEST_HEADER: usize = 20;

/// An object that is asked for as protobuf.
pub(crate) struct Protobuf<M>(pub(crate) M);

/// An object of any kind, of which only the version is read.
#[derive(Message)]
pub(crate) struct Metadata {
    #[prost(message, required, tag = 1)]
    metadata: Version,
}

#[derive(Message)]
struct Version {
    #[prost(string, optional, tag = 6)]
    resource_version: Option<String>,
}

#[derive(Message)]
struct ListMetaMessage {
    #[prost(string, optional, tag = 2)]
    resource_version: Option<String>,
    #[prost(string, optional, tag = 3)]
    continue_: Option<String>,
}

#[derive(Message)]
struct Change {
    #[prost(string, tag = 1)]
    type_: String,
    #[prost(message, required, tag = 2)]
    object: RawExtension,
}

#[derive(Message)]
struct RawExtension {
    #[prost(bytes = "bytes", tag = 1)]
    sealed: Bytes,
}

/// What comes before the content of a field.
struct Header {
    key: usize,
    content_length: usize,
    own_length: usize,
}

impl Versioned for Metadata {
    fn resource_version(&self) -> Option<&str> {
        self.metadata.resource_version.as_deref()
    }
}

impl<M: Versioned> Versioned for Protobuf<M> {
    fn resource_version(&self) -> Option<&str> {
        self.0.resource_version()
    }
}

impl<M: Versioned + Message + Default> Encoded for Protobuf<M> {
    type Metadata = Protobuf<Metadata>;

    /// The parameters stay, as they say whether metadata will do.
    fn ask_for(headers: &mut HeaderMap) {
        let json = headers.get(ACCEPT).and_then(|json| json.to_str().ok()).unwrap_or_default();
        let parameters = json.trim_start_matches("application/json");
        if let Ok(protobuf) = HeaderValue::try_from([MEDIA_TYPE, parameters].concat()) {
            headers.insert(ACCEPT, protobuf);
        }
    }

    /// A list is the second field of its envelope. Its first field is its metadata, and its second each
    /// of its objects. prost reads only whole messages, so these two levels are taken apart here.
    async fn page(
        reply: &mut Reply,
        mut visit: impl FnMut(Self) + Send,
    ) -> Result<ListMeta, Failure> {
        if take(reply, MAGIC.len()).await? != MAGIC {
            return Err(unreadable());
        }
        let mut left = loop {
            match header(reply).await? {
                Header { key: SECOND, content_length, .. } => break content_length,
                Header { content_length, .. } => take(reply, content_length).await?,
            };
        };
        let mut metadata = ListMetaMessage::default();
        while left > 0 {
            let Header { key, content_length, own_length } = header(reply).await?;
            let content = take(reply, content_length).await?;
            left = left.checked_sub(own_length + content_length).ok_or_else(unreadable)?;
            match key {
                FIRST => metadata = decode(content)?,
                SECOND => visit(Self(decode(content)?)),
                _ => return Err(unreadable()),
            }
        }
        let ListMetaMessage { resource_version, continue_ } = metadata;
        Ok(ListMeta { resource_version, continue_, ..ListMeta::default() })
    }

    /// Each change follows its length, which takes four bytes.
    async fn change(reply: &mut Reply) -> Result<Option<WatchEvent<Self>>, Failure> {
        loop {
            if let Some((prefix, rest)) = reply.unparsed().split_first_chunk()
                && let length = u32::from_be_bytes(*prefix) as usize
                && length <= rest.len()
            {
                reply.advance(prefix.len());
                let change = reply.split_to(length);
                return decode::<Change>(change)?.event().map(Some).ok_or_else(unreadable);
            }
            if !reply.follow().await {
                return Ok(None);
            }
        }
    }
}

impl Change {
    fn event<M: Message + Default>(&self) -> Option<WatchEvent<Protobuf<M>>> {
        let sealed = &self.object.sealed;
        let object = || protobuf::open(sealed).map(Protobuf);
        Some(match self.type_.as_str() {
            "ADDED" => WatchEvent::Added(object()?),
            "MODIFIED" => WatchEvent::Modified(object()?),
            "DELETED" => WatchEvent::Deleted(object()?),
            "BOOKMARK" => {
                let resource_version =
                    protobuf::open::<Metadata>(sealed)?.metadata.resource_version?;
                let metadata = BookmarkMeta { resource_version, annotations: Default::default() };
                WatchEvent::Bookmark(Bookmark { types: Default::default(), metadata })
            }
            "ERROR" => WatchEvent::Error(protobuf::status(sealed)?.boxed()),
            _ => return None,
        })
    }
}

async fn header(reply: &mut Reply) -> Result<Header, Failure> {
    reply.fill(LONGEST_HEADER).await?;
    let mut rest = reply.unparsed();
    let mut varint = || decode_length_delimiter(&mut rest).map_err(|_| unreadable());
    let (key, content_length) = (varint()?, varint()?);
    let own_length = reply.unparsed().len() - rest.len();
    reply.advance(own_length);
    Ok(Header { key, content_length, own_length })
}

async fn take(reply: &mut Reply, length: usize) -> Result<Bytes, Failure> {
    reply.peek(length).await?;
    Ok(reply.split_to(length))
}

fn decode<M: Message + Default>(bytes: Bytes) -> Result<M, Failure> {
    M::decode(bytes).map_err(|error| Failure::unanswered(&error.to_string()))
}

fn unreadable() -> Failure {
    Failure::unanswered(
        "the reply is not the protobuf that was asked for; a proxy before the API server has to pass \
         it on whole and unchanged",
    )
}

#[cfg(test)]
mod tests {
    use http::StatusCode;

    use super::{super::reply::SMALL_BUFFER, *};

    type Object = Protobuf<Metadata>;

    fn field(number: u8, content: &[u8]) -> Vec<u8> {
        let mut field = vec![number << 3 | 2];
        prost::encode_length_delimiter(content.len(), &mut field).unwrap();
        [&field, content].concat()
    }

    /// Its version is its size, most of which is in a field that nobody reads.
    fn object(size: usize) -> Vec<u8> {
        [field(1, &field(6, size.to_string().as_bytes())), field(3, &vec![0x12; size])].concat()
    }

    fn size(object: &Object) -> usize {
        object.resource_version().unwrap().parse().unwrap()
    }

    /// Without the two empty fields that end a real envelope.
    fn page(sizes: &[usize]) -> Vec<u8> {
        let mut list = field(1, &[field(2, b"7"), field(3, b"next")].concat());
        list.extend(sizes.iter().flat_map(|&size| field(2, &object(size))));
        [MAGIC, &field(1, &field(2, b"NodeList")), &field(2, &list)].concat()
    }

    fn change(type_: &str, object: Vec<u8>) -> Vec<u8> {
        let sealed = field(1, &protobuf::seal(object));
        let change = [field(1, type_.as_bytes()), field(2, &sealed)].concat();
        [&u32::try_from(change.len()).unwrap().to_be_bytes(), &change[..]].concat()
    }

    async fn list(bytes: &[u8], frame: usize) -> Result<(Vec<usize>, ListMeta), Failure> {
        let (mut reply, mut sizes) = (Reply::of(bytes, frame).await, Vec::new());
        let metadata = Object::page(&mut reply, |object| sizes.push(size(&object))).await?;
        assert!(reply.holdings().0 < 4 * SMALL_BUFFER, "the page was held whole");
        Ok((sizes, metadata))
    }

    #[tokio::test]
    async fn a_list_is_read_object_by_object_wherever_its_frames_end() {
        let many: Vec<_> = (0..1_000).chain([SMALL_BUFFER + 1, 0]).collect();
        for (sizes, frame) in [(&many[..], 7), (&many, 1021), (&[], 1)] {
            let (read, metadata) = list(&page(sizes), frame).await.unwrap();
            assert_eq!(read, sizes);
            assert_eq!(
                metadata.resource_version.zip(metadata.continue_),
                Some(("7".into(), "next".into()))
            );
        }
    }

    #[tokio::test]
    async fn a_list_that_is_cut_short_or_is_no_protobuf_fails() {
        let bytes = page(&[1, 200, 3]);
        for length in 0..bytes.len() {
            assert!(list(&bytes[..length], 5).await.is_err(), "{length}");
        }
        assert!(list(br#"{"items":[]}"#, 5).await.unwrap_err().says("not the protobuf"));
    }

    #[tokio::test]
    async fn a_watch_brings_each_kind_of_change_and_drops_half_a_change() {
        // The code 410, as the varint of the sixth field.
        let gone = [&field(3, b"too old")[..], &[6 << 3, 0x9a, 0x03]].concat();
        let mut bytes = [
            change("ADDED", object(1)),
            change("MODIFIED", object(2 * SMALL_BUFFER)),
            change("DELETED", object(3)),
            change("BOOKMARK", object(4)),
            change("ERROR", gone),
            change("ADDED", object(5)),
        ]
        .concat();
        bytes.pop();
        let (mut reply, mut seen) = (Reply::of(&bytes, 3).await, Vec::new());
        while let Some(change) = Object::change(&mut reply).await.unwrap() {
            seen.push(match change {
                WatchEvent::Added(object) => format!("+{}", size(&object)),
                WatchEvent::Modified(object) => format!("~{}", size(&object)),
                WatchEvent::Deleted(object) => format!("-{}", size(&object)),
                WatchEvent::Bookmark(bookmark) => bookmark.metadata.resource_version,
                WatchEvent::Error(status) => {
                    let failure = Failure::from(status);
                    assert!(failure.is(StatusCode::GONE));
                    failure.to_string()
                }
            });
        }
        assert_eq!(seen, ["+1", "~131072", "-3", "4", "too old"]);
        assert!(matches!(reply.holdings(), (..SMALL_BUFFER, 0)));
    }
}
