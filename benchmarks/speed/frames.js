// Note when each frame of a map is finished, and a checksum of the pixels at its middle.
window.framesDrawn = [];
window.addEventListener("mouseup", () => (window.clickedAt = Date.now()), true);

for (const name of ["drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced"]) {
  const draw = WebGL2RenderingContext.prototype[name];
  WebGL2RenderingContext.prototype[name] = function (...parameters) {
    draw.apply(this, parameters);
    if (this.pending || this.getParameter(this.FRAMEBUFFER_BINDING)) return; // not the screen
    this.pending = true;
    queueMicrotask(() => {
      const pixels = new Uint8Array(4 * 100 * 100);
      const [x, y] = [this.drawingBufferWidth / 2 - 50, this.drawingBufferHeight / 2 - 50];
      this.readPixels(x, y, 100, 100, this.RGBA, this.UNSIGNED_BYTE, pixels); // waits for the drawing
      window.framesDrawn.push([Date.now(), pixels.reduce((sum, each) => (31 * sum + each) | 0, 0)]);
      this.pending = false;
    });
  };
}
