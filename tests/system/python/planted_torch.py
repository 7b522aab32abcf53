"""A PyTorch training loop with the mistake that the argument names. Prints PyTorch's figures."""

import json
import sys
import time

import torch

mistake = sys.argv[1]


class Pictures(torch.utils.data.Dataset):
    def __len__(self):
        return 80

    def __getitem__(self, index):
        time.sleep(0.03)
        return torch.ones(2048)


def augment():
    end = time.perf_counter() + 0.004
    while time.perf_counter() < end: pass  # noqa: E701  # line: augment


layers = [torch.nn.Linear(2048, 2048) for _ in range(4)]
model = torch.nn.Sequential(*layers).cuda()  # line: weights
optimizer = torch.optim.SGD(model.parameters(), 0.01)
batch = torch.ones(4096, 2048, device="cuda")  # line: batch
loader = torch.utils.data.DataLoader(Pictures(), num_workers=2, pin_memory=True)
forward = torch.compile(model) if mistake == "compiled" else model
history, profiler = [], torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU])
if mistake == "profiled":
    profiler.start()
for rows in loader if mistake == "loader" else range(80):  # line: loader
    if mistake == "read-back":
        augment()
    if mistake == "loader":
        batch[0] = rows.cuda()
    optimizer.zero_grad()
    output = forward(batch)  # line: forward
    loss = output.square().mean()  # line: loss
    loss.backward()  # line: backward
    optimizer.step()  # line: step
    if mistake == "read-back":
        history.append(loss.item())  # line: read-back
    if mistake == "leak":
        history.append(torch.ones(1 << 25, device="cuda"))  # line: leak
torch.cuda.synchronize()
truth = {"reserved": torch.cuda.max_memory_reserved()}
if mistake == "profiled":
    profiler.stop()
    truth["operators"] = {each.key: each.count for each in profiler.key_averages()}
print(json.dumps(truth), flush=True)
if mistake == "too-large":
    torch.empty(1 << 48, dtype=torch.uint8, device="cuda")  # line: too-large
