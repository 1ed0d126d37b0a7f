import { api } from "./api.js";
import { onSubmit, valuesOf } from "./forms.js";
import { SAMPLE_RATE, openMicrophone } from "./microphone.js";

onSubmit("microphone", async (form) => {
  // Asked for now, so that a refusal leaves no empty recording behind.
  for (const track of (await openMicrophone()).getTracks()) track.stop();
  const { id } = await api("POST", "/microphones", { ...valuesOf(form), sample_rate: SAMPLE_RATE });
  location.assign(`/live/${id}`);
});
