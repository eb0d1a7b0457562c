// Replacing methods on single objects of DSH, in a way that can be undone.

/** @typedef {(original: (...args: any[]) => any, ...args: any[]) => unknown} Around */

export class Wraps {
  /** @type {WeakMap<object, (() => void)[]>} */
  #undo = new WeakMap()
  /** @type {WeakRef<object>[]} A wrap must not keep a closed session in memory. */
  #targets = []
  #stopped = false

  /**
   * Wrap these methods, unless `target` is wrapped already.
   * @param {any} target
   * @param {() => Record<string, Around>} methods
   */
  once(target, methods) {
    if (this.#stopped || this.#undo.has(target)) return
    /** @type {(() => void)[]} */
    const undo = []
    this.#undo.set(target, undo)
    this.#targets = [...this.#targets.filter((reference) => reference.deref()), new WeakRef(target)]
    for (const [name, around] of Object.entries(methods())) undo.push(this.#wrap(target, name, around))
  }

  stop() {
    this.#stopped = true
    for (const target of this.#targets.splice(0).map((reference) => reference.deref())) {
      for (const undo of (target && this.#undo.get(target)) ?? []) undo()
    }
  }

  /**
   * @param {any} target
   * @param {string} name
   * @param {Around} around
   */
  #wrap(target, name, around) {
    const own = Object.getOwnPropertyDescriptor(target, name)
    const original = target[name]
    const stopped = () => this.#stopped
    /**
     * @this {unknown}
     * @param {unknown[]} args
     */
    function wrapper(...args) {
      return stopped() ? original.apply(this, args) : around.call(this, original, ...args)
    }
    Object.defineProperty(target, name, { value: wrapper, writable: true, configurable: true })
    return () => {
      // If another plugin has wrapped the wrapper, it stays in place and only passes calls on.
      if (target[name] !== wrapper) return
      if (own) Object.defineProperty(target, name, own)
      else delete target[name]
    }
  }
}
