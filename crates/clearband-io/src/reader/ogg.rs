//! Vorbis, Opus and FLAC in Ogg, one stream or a chain of them.
//!
//! symphonia's Ogg reader passes over a damaged page without a word, and dates the next one as if
//! nothing were missing. So the pages come from the ogg crate, and are placed here.

mod link;
mod pages;

use self::link::Link;
use self::pages::Pages;
use super::decoder::changes_midway;
use super::input::Input;
use super::length::{End, Length};
use super::{Opened, Source, Step};
use crate::Cause;

struct Ogg<'a> {
    pages: Pages<'a>,
    link: Link,
}

pub(super) fn open(input: Input<'_>) -> Result<Opened<'_>, Cause> {
    let mut pages = Pages::new(input.into_stream());
    let first = pages.expect()?;
    let (link, metadata) = Link::open(first, &mut pages)?;
    let (spec, length) = (link.spec, Length { start: 0, delay: 0, end: End::MARKED });
    Ok(Opened { source: Box::new(Ogg { pages, link }), spec, length, metadata })
}

impl Source for Ogg<'_> {
    fn read(&mut self, block: &mut [Vec<f32>]) -> Result<Step, Cause> {
        if self.link.has_packets() {
            return self.link.append(block);
        }
        let page = self.pages.next()?;
        let abruptly = self.link.lacks_its_end(self.pages.skipped_bytes());
        match page {
            Some(page) if !page.is_first => self.link.push(page)?,
            Some(page) if !abruptly => {
                let (next, _) = Link::open(page, &mut self.pages)?;
                if next.spec != self.link.spec {
                    return Err(changes_midway());
                }
                self.link = next;
            }
            _ => return Ok(Step::End { abruptly }),
        }
        Ok(Step::Audio { lost: 0 })
    }
}
