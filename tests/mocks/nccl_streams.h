/* The functions of nccl_streams.c. */
#pragma once

int cuCtxCreate_v2(void **context, unsigned flags, int device);
int cuStreamCreate(void **stream, unsigned flags);
int cuStreamBeginCapture_v2(void *stream, int mode);
int hipSetDevice(int device);
int hipStreamCreate(void **stream);
