#!/usr/bin/env bash
# Remakes the files beside it. Most hold 4,001 samples at 16 kHz of the sweep that support.rs computes.
set -euo pipefail
cd "$(dirname "$0")"

formula='0.5*sin(2*PI*(200+1000*t)*t)'
# Takes a multiple of 16 kHz, the channels' formulas, and ffmpeg's options for the output.
synthesize() {
    ffmpeg -v error -y -f lavfi -i "aevalsrc=$2:s=$((16000 * $1)),atrim=end_sample=$((4001 * $1))" \
        -bitexact "${@:3}"
}
sweep() { synthesize 1 "$formula" "$@"; }
opus() { synthesize 3 "$formula" -c:a libopus -b:a 48k "$@"; }

sweep -c:a pcm_mulaw mu-law.wav
sweep -c:a pcm_alaw a-law.wav
sweep -ac 2 -af 'pan=stereo|c0=c0|c1=c0' -c:a adpcm_ima_wav ima-adpcm.wav
sweep -ac 2 -af 'pan=stereo|c0=c0|c1=c0' -c:a adpcm_ms ms-adpcm.wav
sweep -ar 8000 -c:a libgsm_ms gsm.wav
sweep -f wav - | cat >ffmpeg-pipe.wav
sweep -f s16le - | sox -V1 -t s16 -r 16000 -c 1 - -t wav - | cat >sox-pipe.wav
sox -R -n -r 8000 -c 4 -b 16 -t wavpcm four.wav trim 0 0.001
sox -R four.wav four.aiff

sweep -sample_fmt s16 -metadata_header_padding 0 -frame_size 512 16-bit.flac
sweep -sample_fmt s32 -metadata_header_padding 0 24-bit.flac
sweep -sample_fmt s16 -c:a flac flac.oga
sweep -sample_fmt s32p -c:a alac alac-24.caf
sweep -sample_fmt s32p -c:a alac alac-24.m4a
sweep sweep.aiff
sweep sweep.caf
sweep -c:a pcm_s16le sweep.mov
sweep -b:a 48k sweep.mp3
sweep -b:a 48k -ac 2 stereo.mp3
sweep -b:a 48k -c:a libmp3lame mp3.mp4
sweep -q:a 6 sweep.ogg
sweep -q:a 6 -page_duration 40000 pages.ogg
sweep -b:a 64k sweep.m4a
synthesize 6 "$formula" -b:a 128k 96k.m4a

# The first track is silent, and the second is the default one.
tracks=(-map 0 -map 0 -filter:a:0 volume=0 -disposition:a:0 0 -disposition:a:1 default)
sweep "${tracks[@]}" -c:a flac -sample_fmt s16 second-default.mkv
sweep "${tracks[@]}" -c:a:0 ac3 -ar:a:0 32000 -b:a:0 32k -b:a:1 64k -movflags faststart second-default.mp4
sweep "${tracks[@]}" -c:a:1 ac3 -ar:a:1 32000 -b:a:1 32k default-ac3.mp4

opus sweep.opus
opus -page_duration 40000 pages.opus
opus sweep.webm
opus -live 1 -f webm - | cat >live.webm
opus -strict experimental opus.mp4
opus -af 'pan=5.1|FC=c0' -b:a 96k -mapping_family 1 surround.opus
opus -af 'pan=5.1|FC=c0' -b:a 96k -mapping_family 255 discrete.opus
noisy="$formula/2+0.1*random(0)"
synthesize 3 "$noisy" -c:a libopus -application voip -b:a 12k -cutoff 8000 silk.opus
synthesize 3 "$noisy" -c:a libopus -application voip -b:a 24k hybrid.opus
synthesize 3 "$noisy|$formula" -c:a libopus -application lowdelay -b:a 96k celt.opus
for mode in silk hybrid celt; do
    ffmpeg -v error -y -c:a libopus -i "$mode.opus" -bitexact -metadata_header_padding 0 "$mode-by-libopus.flac"
done

for extension in wav flac mp3 opus m4a; do
    sweep -t 0.05 -metadata_header_padding 0 -metadata title='Szene 1 – Tür' -metadata artist=Nobody "tagged.$extension"
done
for extension in webm mp3; do
    sweep -t 0.05 -metadata artist=Chœur -metadata comment=Tür -metadata track=3 "plain-tags.$extension"
done

for format in s24be s32be f32be f64be s24le f32le; do
    sweep -t 0.02 -c:a "pcm_$format" "$format.mov"
done
sweep -t 0.02 -c:a pcm_s24be -movflags faststart faststart.mov
sweep -sample_fmt s16p -c:a alac alac.mov
sweep -t 0.002 -c:a pcm_s16le -ac 4 four.mov
sweep -t 0.002 -c:a pcm_s8 s8.mov
sweep -t 0.002 -c:a pcm_s8 s8.caf
sweep -t 0.002 -f caf - | cat >piped.caf
sweep -b:a 48k -write_xing 0 untagged.mp3
sweep -b:a 48k sweep.aac
sweep -b:a 64k -use_editlist 0 no-edits.m4a

# Takes a multiple of 16 kHz, a channel count and a layout. Channel n is a tone of 60 + 20 n Hz.
synthesize_tones() {
    local tones
    tones="$(seq -f '0.3*sin(2*PI*%g*t)' -s '|' 60 20 $((40 + 20 * $2)))"
    synthesize "$1" "$tones:c=$3" "${@:4}"
}
synthesize_tones 1 3 3.0 -c:a libvorbis tones-3.ogg
synthesize_tones 3 6 5.1 -c:a libvorbis -page_duration 20000 tones-6.ogg
synthesize_tones 1 8 7.1 -c:a libvorbis tones-8.webm
synthesize_tones 1 7 '6.1(back)' -t 0.02 -sample_fmt s16p -c:a alac tones-7.m4a
synthesize_tones 1 8 '7.1(wide)' -t 0.02 -sample_fmt s16p -c:a alac tones-8.m4a
synthesize_tones 1 3 2.1 -t 0.02 -sample_fmt s16 -c:a flac tones-3.oga
# The clicks make the encoder switch between long and short blocks.
clicks="$formula+0.4*eq(mod(n\,3000)\,2999)"
synthesize 3 "$clicks|$clicks" -q:a 6 -page_duration 1000 clicks.ogg

flac=(-sample_fmt s16 -c:a flac -frame_size 400 -strict experimental)
# The timestamps skip 1.5 s after the first 0.1 s.
gap='asetnsamples=80:p=0,asetpts=PTS+gte(T\,0.1)*1.5/TB'
sweep -af "$gap" "${flac[@]}" gap.mka
sweep -af "$gap" "${flac[@]}" gap.mp4
sweep -af "$gap" "${flac[@]}" -page_duration 60000 gap.oga
opus -af "$gap" gap.webm
sweep -af "${gap/1.5/600}" "${flac[@]}" long-gap.mka
sweep "${flac[@]}" -movflags empty_moov+default_base_moof -frag_duration 110000 fragments.mp4
# The audio starts 0.5 s after the video.
for extension in mkv mp4; do
    ffmpeg -v error -y -f lavfi -i color=s=16x16:r=1:d=1 -itsoffset 0.5 -i sweep.aiff -bitexact \
        -c:v mpeg4 "${flac[@]}" "late.$extension"
done
