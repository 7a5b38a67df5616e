//! Copies an audio file to WAV or FLAC, which is all of the command line's work but the cleaning.

use std::env;

use anyhow::{Result, bail};
use clearband_io::{Reader, Writer};

fn main() -> Result<()> {
    let [input, output] = &env::args_os().skip(1).collect::<Vec<_>>()[..] else {
        bail!("usage: transcode INPUT OUTPUT");
    };
    let mut reader = Reader::open(input)?;
    let mut writer = Writer::create(output, reader.spec())?;
    while let Some(block) = reader.next_block()? {
        writer.write(block)?;
    }
    Ok(writer.finish()?)
}
