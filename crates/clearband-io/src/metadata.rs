//! What a file says about its audio: tags, and WAV's other chunks.

mod loudness;

use symphonia::core::io::BufReader;
use symphonia::core::meta::well_known::{METADATA_ID_FLAC, METADATA_ID_VORBIS_COMMENT};
use symphonia::core::meta::{self, MetadataBuilder, MetadataRevision, RawTag, StandardTag};
use symphonia::default::meta::embedded::vorbis;
use waveadapter::{Bext, Chunk, InfoList};

/// How FLAC names its loudspeakers (RFC 9639, section 8.6.2).
pub(crate) const CHANNEL_MASK: &str = "WAVEFORMATEXTENSIBLE_CHANNEL_MASK";
/// iTunes's record of an AAC encoder's delay and padding.
const ITUNES_GAPLESS: &str = "ITUNSMPB";
/// The time code of a broadcast WAV: the samples from midnight to its start.
const TIME_REFERENCE: &str = "TIME_REFERENCE";

/// The fields of WAV's `INFO` list, and their names as Vorbis comments.
const INFO_FIELDS: [(&[u8; 4], &str); 8] = [
    (b"INAM", "TITLE"),
    (b"IART", "ARTIST"),
    (b"IPRD", "ALBUM"),
    (b"ICMT", "COMMENT"),
    (b"ICRD", "DATE"),
    (b"IGNR", "GENRE"),
    (b"ICOP", "COPYRIGHT"),
    (b"IPRT", "TRACKNUMBER"),
];
type BextField = fn(&mut Bext) -> &mut String;
const BEXT_FIELDS: [(BextField, &str); 6] = [
    (|bext| &mut bext.description, "DESCRIPTION"),
    (|bext| &mut bext.originator, "ORIGINATOR"),
    (|bext| &mut bext.originator_reference, "ORIGINATOR_REFERENCE"),
    (|bext| &mut bext.origination_date, "ORIGINATION_DATE"),
    (|bext| &mut bext.origination_time, "ORIGINATION_TIME"),
    (|bext| &mut bext.coding_history, "CODING_HISTORY"),
];

/// Padding, and the peaks, overviews, gains and signatures of samples that are about to change.
const STALE_CHUNKS: [&[u8; 4]; 11] = [
    b"JUNK", b"junk", b"FLLR", b"PAD ", b"PEAK", b"levl", b"ovwf", b"LGWV", b"MD5 ", b"C2PA",
    b"rgad",
];
/// The starts of the names of tags that describe the old samples or their encoding.
const STALE_TAGS: [&str; 6] =
    ["REPLAYGAIN_", "R128_", "ITUNNORM", ITUNES_GAPLESS, "ENCODER", "WAVEFORMATEXTENSIBLE_"];

/// A file's tags and, from WAV, its other chunks, such as `bext`, `iXML` and `cue `.
///
/// A [`Reader`](crate::Reader) finds them and a [`Writer`](crate::Writer) stores what its format
/// holds. Pictures and chapters are left out, as are peaks and loudness tags, which cleaning
/// makes untrue.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metadata {
    tags: Vec<(String, String)>,
    chunks: Vec<Chunk>,
}

impl Metadata {
    /// The names and values of the tags, named as Vorbis comments: `TITLE`, `ARTIST` and so on. The
    /// time code of a `bext` chunk is `TIME_REFERENCE`.
    pub fn tags(&self) -> impl Iterator<Item = (&str, &str)> {
        let tags = self.tags.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        tags.filter(|(name, _)| !is_stale_tag(name))
    }

    /// The first value of a tag, whose name may be in any letter case.
    #[must_use]
    pub fn tag(&self, name: &str) -> Option<&str> {
        self.tags().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    pub(crate) fn channel_mask(&self) -> Option<u32> {
        let (_, mask) = self.tags.iter().find(|(name, _)| name == CHANNEL_MASK)?;
        u32::from_str_radix(mask.get("0x".len()..)?, 16).ok()
    }

    /// The encoder's delay, its padding and the length of the audio, in samples per channel.
    pub(crate) fn parse_itunes_gapless(&self) -> Option<[u64; 3]> {
        let (_, value) = self.tags.iter().find(|(name, _)| name == ITUNES_GAPLESS)?;
        let mut fields = value.split_whitespace().map(|field| u64::from_str_radix(field, 16).ok());
        Some([fields.nth(1)??, fields.next()??, fields.next()??])
    }

    pub(crate) fn of_wav(chunks: impl Iterator<Item = Chunk>) -> Self {
        let is_kept = |chunk: &Chunk| {
            !STALE_CHUNKS.contains(&&chunk.id) && chunk.id.iter().all(|b| (b' '..=b'~').contains(b))
        };
        let chunks: Vec<_> = chunks.filter(is_kept).map(loudness::clear_loudness).collect();
        let mut metadata = Self::default();
        for info in chunks.iter().filter_map(InfoList::from_chunk) {
            for (id, name) in INFO_FIELDS {
                metadata.add(name, info.get(*id).unwrap_or_default());
            }
        }
        if let Some(mut bext) = chunks.iter().find_map(Bext::from_chunk) {
            metadata.add(TIME_REFERENCE, &bext.time_reference.to_string());
            for (field, name) in BEXT_FIELDS {
                metadata.add(name, field(&mut bext));
            }
        }
        Self { chunks, ..metadata }
    }

    /// A WAV file's own chunks, or else the tags as chunks.
    pub(crate) fn to_chunks(&self) -> Vec<Chunk> {
        if !self.chunks.is_empty() {
            return self.chunks.clone();
        }
        let mut chunks = Vec::new();
        if let Some(time_reference) = self.tag(TIME_REFERENCE).and_then(|text| text.parse().ok()) {
            let mut bext = Bext { time_reference, ..Bext::new() };
            for (field, name) in BEXT_FIELDS {
                *field(&mut bext) = self.tag(name).unwrap_or_default().into();
            }
            chunks.push(bext.to_chunk());
        }
        let mut info = InfoList::new();
        for (id, name) in INFO_FIELDS {
            // ffmpeg files a comment under DESCRIPTION.
            let other = self.tag("DESCRIPTION").filter(|_| name == "COMMENT" && chunks.is_empty());
            if let Some(value) = self.tag(name).or(other) {
                // Byte by byte, or some fields would be written as Latin-1 and others as UTF-8.
                info.push(*id, String::from_iter(value.bytes().map(char::from)));
            }
        }
        chunks.extend((!info.is_empty()).then(|| info.to_chunk()));
        chunks
    }

    /// Comments that cannot be read are no reason to refuse the audio.
    pub(crate) fn of_vorbis_comments(bytes: &[u8]) -> Self {
        let mut builder = MetadataBuilder::new(vorbis::VORBIS_COMMENT_METADATA_INFO);
        let _ = vorbis::read_vorbis_comment(&mut BufReader::new(bytes), &mut builder, &mut vec![]);
        Self::of_revision(&builder.build())
    }

    /// A file may be tagged twice, as with two versions of ID3. The later revision is the fuller.
    pub(crate) fn of_container(mut log: meta::Metadata<'_>) -> Self {
        let mut revisions: Vec<_> = std::iter::from_fn(|| log.pop()).collect();
        revisions.extend(log.current().cloned());
        revisions
            .iter()
            .map(Self::of_revision)
            .rfind(|own| !own.tags.is_empty())
            .unwrap_or_default()
    }

    fn of_revision(revision: &MetadataRevision) -> Self {
        let is_vorbis =
            matches!(revision.info.metadata, METADATA_ID_VORBIS_COMMENT | METADATA_ID_FLAC);
        let mut metadata = Self::default();
        for tag in &revision.media.tags {
            if is_vorbis {
                metadata.add(&tag.raw.key, &tag.raw.value.to_string());
            } else if tag.raw.key.ends_with("iTunSMPB") {
                metadata.add(ITUNES_GAPLESS, &tag.raw.value.to_string());
            } else if let Some(name) = common_name(&tag.raw) {
                metadata.add(name, &tag.raw.value.to_string());
            } else if let Some((name, value)) = tag.std.as_ref().and_then(as_vorbis_comment) {
                metadata.add(name, &value);
            }
        }
        // symphonia gives a comment once for each meaning that it has.
        metadata.tags.dedup();
        metadata
    }

    fn add(&mut self, name: &str, value: &str) {
        let is_name = name.bytes().all(|byte| (b' '..=b'}').contains(&byte) && byte != b'=');
        if is_name && !value.is_empty() {
            self.tags.push((name.to_ascii_uppercase(), value.into()));
        }
    }
}

fn is_stale_tag(name: &str) -> bool {
    STALE_TAGS.iter().any(|prefix| name.starts_with(prefix))
}

/// ffmpeg writes tags under their plain names where it has no field for them: as Matroska's
/// `TARGET@NAME`, or as the description of an ID3 `TXXX` frame.
fn common_name(tag: &RawTag) -> Option<&'static str> {
    let description = tag.sub_fields.iter().flatten().next().filter(|_| tag.key == "TXXX");
    let key = description.map_or_else(|| tag.key.clone(), |field| field.value.to_string());
    let key = key.rsplit('@').next()?.replace("PART_NUMBER", "TRACKNUMBER");
    INFO_FIELDS.into_iter().map(|(_, name)| name).find(|name| key.eq_ignore_ascii_case(name))
}

fn as_vorbis_comment(tag: &StandardTag) -> Option<(&'static str, String)> {
    let (name, value): (_, &dyn ToString) = match tag {
        StandardTag::TrackTitle(text) | StandardTag::MovieTitle(text) => ("TITLE", text),
        StandardTag::Artist(text) => ("ARTIST", text),
        StandardTag::Album(text) => ("ALBUM", text),
        StandardTag::AlbumArtist(text) => ("ALBUMARTIST", text),
        StandardTag::Composer(text) => ("COMPOSER", text),
        StandardTag::Comment(text) => ("COMMENT", text),
        StandardTag::Description(text) => ("DESCRIPTION", text),
        StandardTag::RecordingDate(text) | StandardTag::ReleaseDate(text) => ("DATE", text),
        StandardTag::RecordingYear(year) | StandardTag::ReleaseYear(year) => ("DATE", year),
        StandardTag::Genre(text) => ("GENRE", text),
        StandardTag::Copyright(text) => ("COPYRIGHT", text),
        StandardTag::TrackNumber(number) => ("TRACKNUMBER", number),
        StandardTag::DiscNumber(number) => ("DISCNUMBER", number),
        _ => return None,
    };
    Some((name, value.to_string()))
}
