#!/bin/sh
exec ./weft check --target interp,cpu double.weft
