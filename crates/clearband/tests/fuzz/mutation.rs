//! Ways to spoil a model file.

use std::collections::{BTreeMap, HashMap};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::Dice;

pub(crate) fn mutate(file: &[u8], dice: &mut Dice) -> Vec<u8> {
    match dice.below(8) {
        0 => spoil_bytes(file, dice),
        1 => spoil_header(file, dice),
        _ => {
            let mut model = Model::parse(file);
            for _ in 0..=dice.below(3) {
                if dice.below(4) == 0 { model.resize(dice) } else { model.change_values(dice) }
            }
            model.to_bytes()
        }
    }
}

fn spoil_bytes(file: &[u8], dice: &mut Dice) -> Vec<u8> {
    let (mut bytes, reach) = (file.to_vec(), dice.pick(&[8, 400, file.len()]));
    let start = dice.below(reach);
    let end = file.len().min(start + dice.pick(&[0, 1, 1, 8, file.len()]));
    bytes.splice(start..end, (0..dice.pick(&[0, 1, 1, 8])).map(|_| dice.bits() as u8));
    bytes
}

/// Replaces a word or a number, and keeps the header's length true.
fn spoil_header(file: &[u8], dice: &mut Dice) -> Vec<u8> {
    const WORDS: [&str; 9] =
        ["", "0", "1", "-1", "1,1", "4294967296", "18446744073709551615", "I8", "F64"];
    let (len, rest) = file.split_first_chunk().unwrap();
    let (header, data) = rest.split_at(u64::from_le_bytes(*len) as usize);
    let is_mark = |letter: char| !letter.is_alphanumeric();
    let mut words: Vec<_> = str::from_utf8(header).unwrap().split_inclusive(is_mark).collect();
    let index = dice.below(words.len());
    let mark = words[index].trim_start_matches(char::is_alphanumeric);
    let word = [dice.pick(&WORDS), mark].concat();
    words[index] = &word;
    let header = words.concat();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

struct Tensor {
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

/// A file taken apart, to be written again with a checksum that fits.
struct Model {
    metadata: HashMap<String, String>,
    tensors: BTreeMap<String, Tensor>,
}

impl Model {
    fn parse(file: &[u8]) -> Self {
        let (_, header) = SafeTensors::read_metadata(file).unwrap();
        let views = SafeTensors::deserialize(file).unwrap().tensors().into_iter();
        let tensors = views.map(|(name, view)| {
            let (shape, bytes) = (view.shape().into(), view.data().into());
            (name, Tensor { dtype: view.dtype(), shape, bytes })
        });
        Self { metadata: header.metadata().clone().unwrap(), tensors: tensors.collect() }
    }

    fn any_tensor(&mut self, dice: &mut Dice) -> &mut Tensor {
        let index = dice.below(self.tensors.len());
        self.tensors.values_mut().nth(index).unwrap()
    }

    /// Changes one size wherever it stands, or in one channel, so that the shapes still agree.
    fn resize(&mut self, dice: &mut Dice) {
        let shape = &self.any_tensor(dice).shape;
        let old = dice.pick(shape);
        let new = dice.pick(&[0, 1, 2, 3, 15, 16, 17, 31, 33, 65, 130]);
        let prefix = dice.pick(&["", "", "", "telephone", "wideband"]);
        let named = self.tensors.iter_mut().filter(|(name, _)| name.starts_with(prefix));
        for (_, tensor) in named {
            tensor.shape.iter_mut().filter(|size| **size == old).for_each(|size| *size = new);
            let len = tensor.shape.iter().product::<usize>() * tensor.dtype.bitsize() / 8;
            tensor.bytes = tensor.bytes.iter().copied().cycle().take(len).collect();
            tensor.bytes.resize(len, 0);
        }
    }

    /// Sets, scales or shifts one value, a row, the diagonals or the whole of a tensor.
    fn change_values(&mut self, dice: &mut Dice) {
        let tensor = self.any_tensor(dice);
        let row = *tensor.shape.last().unwrap();
        let (words, _) = tensor.bytes.as_chunks_mut();
        let (chosen, extent) = (dice.below(words.len().max(1)), dice.below(4));
        let (operand, operation) = (dice.float(), dice.below(3));
        for (index, word) in words.iter_mut().enumerate() {
            let on_diagonal = index % row == index / row % row;
            if [index == chosen, index / row == chosen / row, on_diagonal, true][extent] {
                let value = f32::from_le_bytes(*word);
                *word = [operand, value * operand, value + operand][operation].to_le_bytes();
            }
        }
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut checksum: u64 = 0xcbf2_9ce4_8422_2325;
        for tensor in self.tensors.values() {
            let (words, rest) = tensor.bytes.as_chunks();
            let words = words.iter().map(|word| u64::from_le_bytes(*word));
            for word in words.chain(rest.iter().map(|byte| u64::from(*byte))) {
                checksum = (checksum ^ word).wrapping_mul(0x0100_0000_01b3).rotate_left(23);
            }
        }
        let mut metadata = self.metadata.clone();
        metadata.insert("checksum".into(), format!("{checksum:016x}"));
        let views = self.tensors.iter().map(|(name, tensor)| {
            (name, TensorView::new(tensor.dtype, tensor.shape.clone(), &tensor.bytes).unwrap())
        });
        safetensors::serialize(views, Some(metadata)).unwrap()
    }
}

#[test]
fn a_rewritten_file_gets_past_the_checksum() {
    let mut model = Model::parse(crate::models::SPEAKER);
    model.any_tensor(&mut Dice::new(0)).bytes[0] ^= 1;
    clearband::speaker::SpeakerModel::from_bytes(&model.to_bytes()).unwrap();
}
