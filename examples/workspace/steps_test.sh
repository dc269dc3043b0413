#!/bin/sh
# The arguments are the command, the model and an image of a 7.
set -eux
weft=$1 model=$2 image=$3

"$weft" opt "$model" --passes pool-first,dce --validate | grep -A1 'max_pool(' | grep 'relu('

passes='pool-first, default(after lower-ops: tile-conv)'
"$weft" run "$model" --input image="$image" --passes "$passes" --validate | grep 'max 0.94.*argmax .0, 7'
"$weft" compile "$model" --emit loops --passes "$passes" | grep 'kernel @conv_add(.*scheduled = true'

"$weft" run "$model" --input image="$image" --passes "temper(by=2), $passes" | grep 'max 0.\(59\|60\).*argmax .0, 7'
