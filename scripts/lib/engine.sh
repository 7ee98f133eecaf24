# shellcheck shell=bash
# The folders of src/ that read a trace and answer questions, and use no operating system.
# shellcheck disable=SC2034 # The list is read by the scripts that source this file.
ENGINE_FOLDERS=(base table trace model select analysis tables viewer)
